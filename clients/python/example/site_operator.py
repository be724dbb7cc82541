import kopf
import manifests

import applyd.kopf


@applyd.kopf.reconciler("example.com", "v1", "sites", field_manager="site-operator")
def site(name: str, namespace: str, spec: kopf.Spec) -> applyd.kopf.Desired:
    objects = [
        manifests.settings(name, spec),
        applyd.item(manifests.password(name), keep_live=".data.password", retain=True),
        manifests.database_service(name),
        applyd.item(manifests.database(name, spec), grow_claims=True),
        applyd.item(manifests.migration(name, spec), after=f"StatefulSet/{name}-db", run_once=True),
        applyd.item(manifests.web(name, spec), after=f"Job/{name}-migrate", restart_on=f"ConfigMap/{name}"),
        manifests.web_service(name),
        manifests.ingress(name, spec) if spec.get("host") else None,
    ]
    host = spec.get("host") or f"{name}.{namespace}.svc"
    return applyd.kopf.Desired(objects, status={"url": f"http://{host}"})
