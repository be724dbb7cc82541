# Objects for `kubectl get`. A status is written after the create.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: fans.tables.example.com}
  spec:
    group: tables.example.com
    scope: Namespaced
    names: {kind: Fan, plural: fans}
    versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        additionalPrinterColumns:
          - {name: Ready, type: string, jsonPath: '.state.conditions[?(@.type=="Ready")].status'}
          - {name: Speed, type: integer, jsonPath: .spec.speed}
          - {name: Quiet, type: boolean, jsonPath: .spec.quiet}
          - {name: Blades, type: string, jsonPath: .spec.blades}
          - {name: First, type: integer, jsonPath: ".spec.blades[0]"}
          - {name: Absent, type: string, jsonPath: .spec.absent}
          - {name: Mistyped, type: integer, jsonPath: .spec.quiet}
          - {name: Team, type: string, jsonPath: '.metadata.labels.example\.com/the-team'}
          - {name: Built, type: date, jsonPath: .spec.built}
          - {name: Wide, type: string, jsonPath: .spec.speed, priority: 1}
- apiVersion: tables.example.com/v1
  kind: Fan
  metadata: {name: a, labels: {example.com/the-team: air}}
  spec: {speed: 3, quiet: true, blades: [4, 5], built: "2001-02-03T04:05:06Z"}
  state: {conditions: [{type: Other, status: "False"}, {type: Ready, status: "True"}]}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}, binaryData: {c: AA==}}
- {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: AA==}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}, spec: {holderIdentity: me}}
- {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, ports: [{name: a, port: 53, protocol: UDP}, {name: b, port: 80}]}}
- {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {type: ExternalName, externalName: example.com}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: a}
  roleRef: {kind: Role, name: reader}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: a}
  spec: {tls: [{secretName: a}], rules: [{host: a.example.com}, {host: b.example.com}]}
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a}
  spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeName: disk, resources: {requests: {storage: 1Gi}}}
  status: {phase: Bound, accessModes: [ReadWriteOnce, ReadWriteMany], capacity: {storage: 2Gi}}
- apiVersion: v1
  kind: Pod
  metadata: {name: a}
  spec: &pod {nodeSelector: {disk: ssd}, containers: [{name: main, image: "web:1"}]}
  status:
    phase: Running
    containerStatuses: [{name: main, image: "web:1", ready: false, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: a}
  spec: &workload {replicas: 3, selector: &selector {matchLabels: {app: a}}, template: &template {metadata: {labels: {app: a}}, spec: *pod}}
  status: {replicas: 3, readyReplicas: 2, updatedReplicas: 3, availableReplicas: 1}
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: *workload}
- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a}, spec: *workload, status: {replicas: 2, readyReplicas: 1}}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: *selector, template: *template}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: a}
  spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "web:1"}]}}}
  status:
    succeeded: 1
    startTime: "2026-01-01T00:00:00Z"
    completionTime: "2026-01-01T00:03:20Z"
    conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
