import pytest

from id3spark import ID3Classifier, ID3Error, ID3Evaluator
from id3spark.core.params import Params


def test_every_param_has_a_getter_a_setter_and_an_explanation():
    classifier = ID3Classifier()
    explained = classifier.explainParams()
    for name, spec in Params.specs().items():
        title = name[0].upper() + name[1:]
        assert getattr(classifier, f"get{title}")() == spec.default
        assert getattr(classifier, f"set{title}")(spec.default) is classifier
        assert f"{name}: {spec.doc} (default: {spec.default})" in explained
    assert classifier.setMaxDepth(3).getMaxDepth() == 3
    classifier.clear(classifier.maxDepth)
    assert classifier.getMaxDepth() is None


def test_a_copy_is_its_own_and_skips_other_stages_params():
    classifier, other = ID3Classifier(maxDepth=1), ID3Classifier()
    copied = classifier.copy({classifier.maxBins: 8, other.maxDepth: 9}).setPruning("none")
    assert copied.given() == {"maxDepth": 1, "maxBins": 8, "pruning": "none"}
    assert classifier.given() == {"maxDepth": 1}


def test_overrides_take_effect_for_one_call(weather):
    classifier = ID3Classifier(labelCol="play")
    stump = classifier.fit(weather, {classifier.maxDepth: 1, "predictionCol": "guess"})
    assert (stump.tree.depth, classifier.getMaxDepth()) == (1, None)
    assert (
        "predictionCol: output: the predicted label (default: prediction, current: guess)"
        in stump.explainParams()
    )
    cautious = stump.transform(weather, {classifier.threshold: 0.9, stump.positiveLabel: "yes"})
    assert cautious.where("guess = 'yes'").count() == 4
    assert stump.transform(weather).where("guess = 'yes'").count() == 9


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: ID3Classifier(maxDeph=3), "no param 'maxDeph'. Did you mean 'maxDepth'"),
        (lambda model: ID3Classifier().fit(None, {"max_depth": 3}), "Did you mean 'maxDepth'"),
        (lambda model: model.transform(None, {"treshold": 0.1}), "Did you mean 'threshold'"),
        (lambda model: ID3Evaluator().evaluate(None, {"metric": "auc"}), "Did you mean 'metricName'"),
        (lambda model: ID3Evaluator(metricName="logLoss"), "Did you mean 'log_loss'"),
        (lambda model: ID3Classifier().setMaxDepth(-1), "maxDepth is -1"),
        (lambda model: ID3Classifier(featureCols="outlook"), "a list of column names"),
        (lambda model: model.set(model.threshold, 2), "threshold is 2"),
        (lambda model: ID3Classifier().fit([]), "use fit_local"),
        (lambda model: model.transform([]), "model.tree.predict"),
    ],
)
def test_mistakes_are_named(model, mistake, message):
    with pytest.raises(ID3Error, match=message):
        mistake(model)
