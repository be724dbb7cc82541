# Options, selectors and malformed bodies, in the form of requests.yaml.
shared:
  - &maps /api/v1/namespaces/options/configmaps
  - &map /api/v1/namespaces/options/configmaps/a
  - &dials /apis/options.example.com/v1/dials
  - &dial /apis/options.example.com/v1/dials/a

steps:
  - [POST, /api/v1/namespaces, 201, {metadata: {name: options}}]
  - [POST, *maps, 201, {metadata: {name: a, resourceVersion: x}}]
  - [POST, *maps, 409, {metadata: {name: a, resourceVersion: x}}]
  - [POST, *maps, 201, {metadata: {name: b}}]
  - [POST, *maps, 400, {kind: 1, metadata: {name: c}}]
  - [merge, *map, 422, {kind: 1}]
  - [merge, *map, 422, {apiVersion: 1}]

  # A deletion with bad options deletes nothing
  - [DELETE, *map, 500, {dryRun: All}]
  - [DELETE, *map, 500, {dryRun: [1]}]
  - [DELETE, *map, 422, {dryRun: [null]}]
  - [DELETE, *map, 500, []]
  - [DELETE, *map, 500, {preconditions: {uid: 1}}]
  - [DELETE, *map, 500, {gracePeriodSeconds: "1"}]
  - [DELETE, *map, 500, {orphanDependents: "true"}]
  - [DELETE, *map, 500, {propagationPolicy: 1}]
  - [DELETE, *map, 422, {propagationPolicy: ""}]
  - [DELETE, *map, 422, {orphanDependents: false, propagationPolicy: Background}]
  - [DELETE, *map, 500, {apiVersion: v1, kind: ConfigMap}]
  - [DELETE, *maps, 500, {dryRun: All}]
  - [DELETE, "/api/v1/namespaces/options/configmaps/a?gracePeriodSeconds=x", 400]
  - [DELETE, "/api/v1/namespaces/options/configmaps/a?uid=other", 409]
  - [DELETE, "/api/v1/namespaces/options/configmaps/a?resourceVersion=1", 409]
  - [DELETE, "/api/v1/namespaces/options/configmaps?resourceVersion=0", 409]
  - [DELETE, "/api/v1/namespaces/options/configmaps?resourceVersionMatch=Any", 422]
  - [DELETE, *map, 200, {apiVersion: v1, kind: DeleteOptions, dryRun: [All], typo: 1}]
  - [GET, *maps, 200]

  # Lists and watches
  - [GET, "/api/v1/namespaces//configmaps?fieldSelector=metadata.namespace=options", 200]
  - [GET, /api/v1/namespaces/options//configmaps, 404]
  - [GET, /api/v1/namespaces//nodes, 404]
  - [POST, /api/v1/watch/namespaces/options/configmaps, 405, {}]
  - [GET, "/api/v1/namespaces/options/configmaps?limit=-1&timeoutSeconds=-1", 200]
  - [GET, "/api/v1/namespaces/options/configmaps?limit=1&resourceVersion=0", 200]
  - [GET, "/api/v1/namespaces/options/configmaps?limit=1&resourceVersion=99999999", 504]
  - [GET, "/api/v1/namespaces/options/configmaps/a?resourceVersion=99999999", 504]
  - [GET, "/api/v1/configmaps?timeoutSeconds=x", 400]
  - [GET, "/api/v1/configmaps?sendInitialEvents=false", 422]
  - [GET, "/api/v1/configmaps?resourceVersionMatch=Any", 422]
  - [GET, "/api/v1/configmaps?resourceVersionMatch=NotOlderThan", 422]
  - [GET, "/api/v1/configmaps?resourceVersionMatch=Exact&resourceVersion=0", 422]
  - [GET, "/api/v1/configmaps?resourceVersionMatch=NotOlderThan&resourceVersion=0&continue=a", 422]
  - [GET, "/api/v1/configmaps?watch=1&timeoutSeconds=1&sendInitialEvents=true", 422]
  - [GET, "/api/v1/configmaps?watch=1&timeoutSeconds=1&sendInitialEvents=true&resourceVersionMatch=Exact", 422]
  - [GET, "/api/v1/configmaps?watch=1&timeoutSeconds=1&resourceVersionMatch=NotOlderThan", 422]

  # Field selectors
  - [POST, /api/v1/namespaces/options/pods, 201, {metadata: {name: a}, spec: {containers: [{name: main, image: "web:1"}]}}]
  - [GET, "/api/v1/namespaces/options/pods?fieldSelector=spec.hostNetwork=false,spec.schedulerName=default-scheduler", 200]
  - [GET, "/api/v1/namespaces/options/pods?fieldSelector=spec.host=,status.nominatedNodeName=,status.podIPs=", 200]
  - [GET, "/api/v1/namespaces/options/pods?fieldSelector=spec.hostNetwork=", 200]
  - - POST
    - /apis/batch/v1/namespaces/options/jobs
    - 201
    - {metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "web:1"}]}}}}
  - [GET, "/apis/batch/v1/namespaces/options/jobs?fieldSelector=status.successful=0", 200]
  - [POST, /api/v1/namespaces/options/events, 201, {metadata: {name: a}, involvedObject: {name: a, namespace: options}, source: {component: one}}]
  - [POST, /api/v1/namespaces/options/events, 201, {metadata: {name: b}, involvedObject: {name: a, namespace: options}, reportingComponent: two}]
  - [GET, "/api/v1/namespaces/options/events?fieldSelector=source=one,involvedObject.name=a", 200]
  - [GET, "/api/v1/namespaces/options/events?fieldSelector=source=two", 200]
  - [GET, "/api/v1/events?fieldSelector=involvedObject.nme=a", 400]
  - [GET, "/api/v1/events?fieldSelector=regarding.name=a", 400]
  - [GET, "/apis/events.k8s.io/v1/events?fieldSelector=regarding.name=absent,reportingController=a", 200]
  - [GET, "/api/v1/nodes?fieldSelector=spec.unschedulable=true,metadata.name=absent", 200]
  - [GET, "/api/v1/nodes?fieldSelector=metadata.namespace=a", 400]
  - [GET, "/api/v1/namespaces?fieldSelector=metadata.namespace=a", 400]
  - [GET, "/api/v1/persistentvolumes?fieldSelector=metadata.namespace=a", 200]
  - [GET, "/api/v1/replicationcontrollers?fieldSelector=status.replicas=99", 200]
  - [GET, "/apis/certificates.k8s.io/v1/certificatesigningrequests?fieldSelector=spec.signerName=absent", 200]
  - [GET, "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=spec.driver=absent,spec.nodeName=a", 200]

  # A custom resource's kind, and JSON patches
  - - POST
    - /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    - 201
    - metadata: {name: dials.options.example.com}
      spec:
        group: options.example.com
        scope: Cluster
        names: {kind: Dial, plural: dials}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - [await, *dials, 200]
  - [GET, "/apis/options.example.com/v1/dials?fieldSelector=metadata.namespace=a", 400]
  - [POST, *dials, 422, {apiVersion: options.example.com/v1, kind: Knob, metadata: {name: a}}]
  - [POST, *dials, 400, {apiVersion: options.example.com/v2, kind: Knob, metadata: {name: a}}]
  - [POST, *dials, 201, {apiVersion: options.example.com/v1, kind: Dial, metadata: {name: a}, list: [1, 2, {"-1": [3]}]}]
  - [merge, *dial, 422, {kind: Knob}]
  - [json, *dial, 200, [{op: replace, path: /list/-1/-1/-1, value: 4}, {op: test, path: /list/-3, value: 1}]]
  - [json, *dial, 200, [{op: add, path: /list/-1, value: 5}, {op: add, path: /list/-5, value: 0}]]
  - [json, *dial, 200, [{op: move, from: /list/-5, path: /list/-2}, {op: copy, from: /list/-1, path: /last}]]
  - [json, *dial, 200, [{op: remove, path: /list/-1}, {op: add, path: /nothing}]]
  - [json, *dial, 200, [{op: add, path: /a~0b~1c, value: 1}, {op: copy, from: /a~b~1c, path: /last}]]
  - [json, *dial, 200, [{op: test, path: /no~key, value: null}, {op: remove, path: /a~0b~1c}]]
  - [json, *dial, 422, [{op: remove, path: /list/-5}]]
  - [json, *dial, 422, [{op: move, from: /list, path: /list/0}]]
  - [json, *dial, 422, [{op: move, path: /a}]]
  - [json, *dial, 422, [{op: rename, path: /a}]]
  - [json, *dial, 422, [{op: add}]]
  - [json, *dial, 422, [{op: add, path: a, value: 1}]]
  - [json, *dial, 422, [null]]
  - [json, *dial, 400, [1]]
