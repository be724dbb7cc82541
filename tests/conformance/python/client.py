"""Drives the cluster that KUBECONFIG names with the official client: typed, dynamic and watching."""

from kubernetes import client, config, dynamic, watch

config.load_kube_config()
core, apps = client.CoreV1Api(), client.AppsV1Api()
assert client.VersionApi().get_code().minor == "34"

core.create_namespace(client.V1Namespace(metadata=client.V1ObjectMeta(name="shop")))
settings = client.V1ConfigMap(metadata=client.V1ObjectMeta(generate_name="settings-"), data={"colour": "red"})
created = core.create_namespaced_config_map("shop", settings)
name = created.metadata.name
assert name.startswith("settings-")
assert core.patch_namespaced_config_map(name, "shop", {"data": {"size": "2"}}).data["colour"] == "red"
try:
    core.replace_namespaced_config_map(name, "shop", created)
    raise AssertionError("a stale replace went through")
except client.ApiException as error:
    assert error.status == 409
assert core.delete_namespaced_config_map(name, "shop").status == "Success"

events = watch.Watch().stream(
    core.list_namespaced_config_map, "shop", resource_version=created.metadata.resource_version
)
assert [next(events)["type"] for _ in range(2)] == ["MODIFIED", "DELETED"]

labels = {"app": "web"}
web = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web", "labels": labels},
    "spec": {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web"}]}},
    },
}
deployments = dynamic.DynamicClient(client.ApiClient()).resources.get(api_version="apps/v1", kind="Deployment")
deployments.server_side_apply(body=web, namespace="shop", field_manager="operator")
assert apps.patch_namespaced_deployment_scale("web", "shop", {"spec": {"replicas": 5}}).spec.replicas == 5
try:
    deployments.server_side_apply(body=web, namespace="shop", field_manager="operator")
    raise AssertionError("an apply took the replicas without force")
except dynamic.exceptions.ConflictError as error:
    assert ".spec.replicas" in error.summary()
[listed] = apps.list_deployment_for_all_namespaces(label_selector="app=web").items
assert listed.spec.strategy.type == "RollingUpdate"

core.delete_namespace("shop")
assert apps.list_deployment_for_all_namespaces().items == []
print("done")
