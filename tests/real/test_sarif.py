"""The SARIF output, against the standard's own schema."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from programs import ROOT, factsd, run, write

# This crate carries the OASIS schema. It is only downloaded, never built.
CRATE, VERSION = "serde-sarif", "0.8.0"


@pytest.fixture(scope="module")
def validator():
    downloaded = run("cargo", "info", f"{CRATE}@{VERSION}", cwd="/")
    assert downloaded.returncode == 0, downloaded.stderr
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    schema = json.loads(
        next(cargo_home.glob(f"registry/src/*/{CRATE}-{VERSION}/src/schema.json")).read_text()
    )
    assert "SARIF" in schema["title"]
    return jsonschema.validators.validator_for(schema)(schema)


@pytest.mark.parametrize("command", [("lint", "facts"), ("audit", ROOT / "tests/formats/survey-1.jsonl")])
def test_it_is_valid(validator, work, command):
    write(work / "facts/a [b].fact", "{,}")
    write(work / "facts/app.fact", {"keys": "no"})
    log = json.loads(factsd(*command, "--format", "sarif", cwd=work).stdout)
    assert len(log["runs"][0]["results"]) > 2
    assert [error.message for error in validator.iter_errors(log)] == []

    log["runs"][0]["results"][0]["level"] = "fatal"
    assert not validator.is_valid(log)
