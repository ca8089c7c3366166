from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from id3spark import ID3ClassificationModel, fit_local


@pytest.fixture(scope="session")
def weather_rows():
    return pd.read_csv(Path(__file__).parents[2] / "examples/weather.csv")


@pytest.fixture(scope="session")
def weather(spark, weather_rows):
    return spark.createDataFrame(weather_rows)


@pytest.fixture
def model(weather_rows):
    return ID3ClassificationModel(fit_local(weather_rows, labelCol="play"))


@pytest.fixture(scope="session")
def noisy_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"colour": rng.choice(["red", "green", "blue"], 400), "size": rng.normal(size=400)})
    return rows.assign(label=(rows["size"] + (rows["colour"] == "red") + rng.normal(size=400) > 0.5) * 1)
