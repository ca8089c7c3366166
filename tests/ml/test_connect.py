import socket
import subprocess
import sys
import time
from pathlib import Path

import pyspark
import pytest

pytestmark = [
    pytest.mark.process,
    pytest.mark.skipif(pyspark.__version__.startswith("3."), reason="PySpark 3 ships no Connect server"),
]


@pytest.fixture
def server(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    settings = {
        "spark.connect.grpc.binding.address": address[0],
        "spark.connect.grpc.binding.port": address[1],
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 1,
        # On tiny tables, compiling costs more than it saves.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    command = ["spark-submit", "--master", "local[2]", *(f"--conf={k}={v}" for k, v in settings.items())]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    log = tmp_path / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=tmp_path, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 180
        while "Spark Connect server started" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"sc://{address[0]}:{address[1]}"
    finally:
        process.terminate()
        process.wait(60)


def test_fit_transform_measure_save_and_tune_on_a_connect_server(server, tmp_path):
    command = [sys.executable, Path(__file__).with_name("connect_client.py"), server, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout.strip().endswith("passed"), done.stderr[-6000:]
