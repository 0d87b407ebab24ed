"""The Cloud Run and Kubernetes manifests, against published schemas and against the real server."""

import copy
import json
import shutil
import sysconfig
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml
from kubernetes_validate import utils as kubernetes

from ces_mcp.emulator import SAMPLE_APP, Emulator
from ces_mcp.emulator.state import PROJECT_ID
from ces_mcp.settings import Settings
from tests.support import image
from tests.support.endpoint import bearer, reach, result_of
from tests.support.google_clients import serving
from tests.support.processes import listening

KEY = "0123456789abcdef" * 2


def load(name):
    text = (image.ROOT / "manifests" / name).read_text()
    text = text.replace("PROJECT_ID", PROJECT_ID).replace("APP_ID", SAMPLE_APP.rpartition("/")[2])
    return {
        document["kind"]: document for document in yaml.safe_load_all(text.replace("REGION", "us-central1"))
    }


CLOUD_RUN, KUBERNETES = load("cloud-run.yaml")["Service"], load("kubernetes.yaml")
DEPLOYMENT = KUBERNETES["Deployment"]["spec"]
POD, REVISION = DEPLOYMENT["template"]["spec"], CLOUD_RUN["spec"]["template"]["spec"]


def environment(spec):
    return {variable["name"]: variable["value"] for variable in spec["containers"][0]["env"]}


def cloud_run_schema():
    """Google's Discovery document as a JSON Schema that refuses unknown fields."""
    document = files("googleapiclient") / "discovery_cache/documents/run.v1.json"
    schemas = json.loads(document.read_text(encoding="utf-8"))["schemas"]

    def convert(node):
        if "$ref" in node:
            return convert(schemas[node["$ref"]])
        schema = {key: node[key] for key in ("type", "enum") if key in node}
        schema |= {key: convert(node[key]) for key in ("items", "additionalProperties") if key in node}
        if "properties" in node:
            properties = {name: convert(child) for name, child in node["properties"].items()}
            schema |= {"properties": properties, "additionalProperties": False}
        return schema

    return convert(schemas["Service"])


def with_a_typing_error(document):
    broken = copy.deepcopy(document)
    broken["spec"]["template"]["spec"]["containers"][0]["livenessProbe"]["periodSecond"] = 1
    return broken


def test_cloud_run_fits_googles_schema():
    jsonschema.validate(CLOUD_RUN, cloud_run_schema())
    with pytest.raises(jsonschema.ValidationError, match="periodSecond"):
        jsonschema.validate(with_a_typing_error(CLOUD_RUN), cloud_run_schema())


@pytest.mark.parametrize("version", ["1.30", kubernetes.latest_version()])
def test_kubernetes_fits_its_schemas(version):
    assert {"ServiceAccount", "Deployment", "Service", "HorizontalPodAutoscaler"} <= set(KUBERNETES)
    for document in KUBERNETES.values():
        kubernetes.validate(document, version, strict=True)
    with pytest.raises(kubernetes.ValidationError):
        kubernetes.validate(with_a_typing_error(KUBERNETES["Deployment"]), version, strict=True)


def test_the_kubernetes_objects_refer_to_each_other():
    labels, service = DEPLOYMENT["template"]["metadata"]["labels"], KUBERNETES["Service"]["spec"]
    budget, target = KUBERNETES["PodDisruptionBudget"]["spec"], KUBERNETES["HorizontalPodAutoscaler"]["spec"]
    assert (
        labels
        == service["selector"]
        == DEPLOYMENT["selector"]["matchLabels"]
        == budget["selector"]["matchLabels"]
    )
    assert target["scaleTargetRef"]["name"] == KUBERNETES["Deployment"]["metadata"]["name"]
    assert POD["serviceAccountName"] == KUBERNETES["ServiceAccount"]["metadata"]["name"]
    (port,) = POD["containers"][0]["ports"]
    assert service["ports"][0]["targetPort"] == port["name"]
    assert str(port["containerPort"]) == image.variables(image.final("ENV"))["PORT"]
    assert POD["enableServiceLinks"] is False, "A Service named ces-mcp sets CES_MCP_PORT"


def test_all_replicas_together_stay_within_the_read_quota():
    instances = int(
        CLOUD_RUN["spec"]["template"]["metadata"]["annotations"]["autoscaling.knative.dev/maxScale"]
    )
    pods = KUBERNETES["HorizontalPodAutoscaler"]["spec"]["maxReplicas"]
    pods += DEPLOYMENT["strategy"]["rollingUpdate"]["maxSurge"]
    for spec, replicas in ((REVISION, instances), (POD, pods)):
        assert 0 < int(environment(spec)["CES_MCP_READ_QUOTA"]) * replicas <= Settings().read_quota


def test_the_platforms_wait_for_the_longest_call():
    pause = int(POD["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][1])
    assert POD["terminationGracePeriodSeconds"] > pause + Settings().call_timeout
    assert REVISION["timeoutSeconds"] > Settings().call_timeout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "without_a_key"), [(REVISION, 200), (POD, 401)], ids=["cloud run", "kubernetes"]
)
def test_the_arguments_start_the_real_server(spec, without_a_key, tmp_path):
    (container,) = spec["containers"]
    (tmp_path / "keys").write_text(KEY)
    mounts = {mount["mountPath"] for mount in container.get("volumeMounts", [])}
    arguments = [
        tmp_path / Path(word).name if str(Path(word).parent) in mounts else word for word in container["args"]
    ]
    (entrypoint,) = image.final("ENTRYPOINT")
    command = [shutil.which(entrypoint, path=sysconfig.get_path("scripts")), *arguments]
    with serving(Emulator()) as upstream:
        env = environment(spec) | {"PORT": "0", "CES_MCP_ENDPOINT": upstream, "CES_MCP_ACCESS_TOKEN": "token"}
        with listening(command, env) as server, reach(server.base_url) as http:
            assert server.log()[-1]["url"].startswith("http://0.0.0.0:")
            for probe in (value for name, value in container.items() if name.endswith("Probe")):
                assert http.http.get(probe["httpGet"]["path"], headers={"host": "10.0.0.5:8080"}).is_success
            assert http.call().status_code == without_a_key
            reply = result_of(http.call(arguments={"name": "greeting"}, headers=bearer(KEY)))
            assert reply["structuredContent"]["name"].startswith(SAMPLE_APP)
