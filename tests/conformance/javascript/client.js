// Drives the cluster that KUBECONFIG names with the official client: typed, by apply, and with an informer.

import assert from "node:assert/strict";
import * as k8s from "@kubernetes/client-node";

const config = new k8s.KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(k8s.CoreV1Api);
const apps = config.makeApiClient(k8s.AppsV1Api);
const namespace = "shop";

await core.createNamespace({ body: { metadata: { name: namespace } } });
const list = () => core.listNamespacedConfigMap({ namespace });
const informer = k8s.makeInformer(config, `/api/v1/namespaces/${namespace}/configmaps`, list);
const next = (event) => new Promise((resolve) => informer.on(event, resolve));
const [added, deleted] = [next("add"), next("delete")];
await informer.start();

const theme = await core.createNamespacedConfigMap({ namespace, body: { metadata: { name: "theme" } } });
assert.equal((await added).metadata.uid, theme.metadata.uid);
const patch = [{ op: "add", path: "/data", value: { colour: "red" } }];
assert.equal((await core.patchNamespacedConfigMap({ namespace, name: "theme", body: patch })).data.colour, "red");
await assert.rejects(core.replaceNamespacedConfigMap({ namespace, name: "theme", body: theme }), { code: 409 });
await core.deleteNamespacedConfigMap({ namespace, name: "theme" });
assert.equal((await deleted).data.colour, "red");
await informer.stop();

const labels = { app: "web" };
const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", namespace },
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "main", image: "web:1" }] } },
  },
};
const objects = k8s.KubernetesObjectApi.makeApiClient(config);
await objects.patch(web, undefined, undefined, "operator", true, k8s.PatchStrategy.ServerSideApply);
const stored = await apps.readNamespacedDeployment({ namespace, name: "web" });
stored.status = { replicas: 1 };
assert.equal((await apps.replaceNamespacedDeploymentStatus({ namespace, name: "web", body: stored })).status.replicas, 1);

process.stdout.write("done\n", () => process.exit());
