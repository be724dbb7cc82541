# Objects with each shape that protobuf writes otherwise than JSON.
- apiVersion: v1
  kind: Secret
  metadata: {name: bytes, labels: {a: b, empty: ""}, finalizers: [example.com/hold]}
  data: {binary: AP8Q, empty: ""}
  immutable: false
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: text
    ownerReferences: [{apiVersion: v1, kind: Secret, name: bytes, uid: "1", controller: false}]
  data: {greeting: "grüß dich 👋"}
  binaryData: {zero: AA==}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: inlined}
  spec:
    replicas: 0
    strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
    selector: {matchExpressions: [{key: app, operator: In, values: [a, b]}]}
    template:
      metadata: {labels: {app: a}}
      spec:
        automountServiceAccountToken: false
        securityContext: {runAsUser: 0, supplementalGroups: [1, 2000000000]}
        tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: -1}]
        containers:
          - name: main
            image: web:1
            args: ["", "--flag"]
            env:
              - {name: EMPTY}
              - {name: KEY, valueFrom: {secretKeyRef: {name: bytes, key: binary, optional: false}}}
              - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            envFrom: [{configMapRef: {name: text}}]
            resources: {limits: {cpu: 1500m, memory: 1Gi}}
            readinessProbe: {httpGet: {port: http}}
            livenessProbe: {tcpSocket: {port: 8080}}
        volumes:
          - {name: scratch, emptyDir: {}}
          - {name: settings, configMap: {name: text, defaultMode: 0, items: [{key: greeting, path: a}]}}
          - {name: all, projected: {sources: [{secret: {name: bytes}}]}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: claims}
  spec:
    selector: {matchLabels: {app: a}}
    template:
      metadata: {labels: {app: a}}
      spec: {containers: [{name: main, image: web:1}]}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
- apiVersion: apps/v1
  kind: ControllerRevision
  metadata: {name: raw}
  revision: 9007199254740993
  data: {spec: {any: [1, "two"]}}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata: {name: times}
  spec: {holderIdentity: "", renewTime: "2026-01-02T03:04:05.000678Z", leaseTransitions: 0}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: paths}
  spec:
    rules:
      - host: shop.example.com
        http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: protobuf}
  webhooks:
    - name: inlined.example.com
      clientConfig: {url: "https://127.0.0.1:1/"}
      rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [nothing]}]
      sideEffects: None
      admissionReviewVersions: [v1]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: bulbs.protobuf.example.com}
  spec:
    group: protobuf.example.com
    scope: Namespaced
    names: {kind: Bulb, plural: bulbs}
    versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              watts: {type: number, minimum: 0.5, maximum: 100, default: 40}
              colour: {type: string, enum: [warm, cold], nullable: true}
              tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              limits: {type: object, additionalProperties: {type: integer}}
              any: {type: object, additionalProperties: true}
              rest: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "true"}]}
