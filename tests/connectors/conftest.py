"""Real Iceberg, Delta and S3. Run `pytest tests/connectors` alone, with PySpark 3.5 and Maven.

The jars must be there when the JVM starts, so these tests cannot share a process with the others.
"""

import hashlib
import os
import subprocess
import uuid
from pathlib import Path

import pytest

HERE = Path(__file__).parent
KEY, SECRET = "test-key", "test-secret"
STATIC_KEYS = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"


def pytest_ignore_collect(collection_path, config):
    asked = [(config.invocation_params.dir / arg.partition("::")[0]).resolve() for arg in config.args]
    return None if any(path.is_relative_to(HERE.resolve()) for path in asked) else True


@pytest.fixture(scope="session")
def jars():
    """The connectors' jars, which Maven fetches once into the user's cache."""
    import pyspark

    if not pyspark.__version__.startswith("3.5."):
        pytest.fail(f"The connectors' jars are for PySpark 3.5, and this is {pyspark.__version__}.")
    pom = HERE / "pom.xml"
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = cache / "id3spark" / f"jars-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if not (folder / "complete").exists():
        subprocess.run(["mvn", "-B", "-q", "-f", pom, f"-Djars={folder}", "dependency:copy"], check=True)
        (folder / "complete").touch()
    return sorted(folder.glob("*.jar"))


@pytest.fixture(scope="session")
def s3_endpoint():
    """An S3 server on loopback. The environment points every client at it, in child processes too."""
    from moto.server import ThreadedMotoServer

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_REGION", "us-east-1")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        yield endpoint
        server.stop()


@pytest.fixture(scope="session")
def s3(s3_endpoint):
    """A boto3 client of the test server."""
    import boto3

    return boto3.client("s3", endpoint_url=s3_endpoint, aws_access_key_id=KEY, aws_secret_access_key=SECRET)


@pytest.fixture
def bucket(s3):
    """The name of a new, empty bucket."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    s3.create_bucket(Bucket=name)
    return name


@pytest.fixture(scope="session")
def spark_settings(jars, s3_endpoint, tmp_path_factory):
    """Settings for a session or for spark-submit: Delta, an Iceberg catalog named `ice`, and s3a."""
    return {
        "spark.master": "local[2,2]",  # A task may fail once.
        "spark.driver.extraClassPath": os.pathsep.join(map(str, jars)),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # Short runs: compile less, start sooner.
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": str(tmp_path_factory.mktemp("iceberg")),
        "spark.hadoop.fs.s3a.endpoint": s3_endpoint,
        "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
        "spark.hadoop.fs.s3a.path.style.access": "true",
        "spark.hadoop.fs.s3a.connection.ssl.enabled": "false",
        "spark.hadoop.fs.s3a.aws.credentials.provider": STATIC_KEYS,
        "spark.hadoop.fs.s3a.access.key": KEY,
        "spark.hadoop.fs.s3a.secret.key": SECRET,
    }


@pytest.fixture(scope="session")
def spark(spark_settings):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.config(map=spark_settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()
