# What is valid though it looks wrong, and what the admission plugins do to the lesser kinds.
# The format is that of requests.yaml.
shared:
  - &pods /api/v1/namespaces/lesser/pods
  - &trial /api/v1/namespaces/lesser/pods?dryRun=All
  - &with_device [{name: main, image: "web:1", volumeDevices: [{name: data, devicePath: /dev/data}]}]
  - &containers [{name: main, image: "web:1"}]
  - &classes /apis/storage.k8s.io/v1/storageclasses
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

steps:
  - [POST, /api/v1/namespaces, 201, {metadata: {name: lesser}}]
  - - POST
    - /api/v1/persistentvolumes
    - 201
    - {metadata: {name: lesser}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], cephfs: {monitors: [a], secretRef: {name: a}}}}
  - - POST
    - /apis/apps/v1/namespaces/lesser/statefulsets
    - 201
    - metadata: {name: shadowed}
      spec:
        selector: {matchLabels: {app: db}}
        template: {metadata: {labels: {app: db}}, spec: {containers: *containers, volumes: [{name: data, persistentVolumeClaim: {claimName: ""}}]}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
  - - POST
    - *pods
    - 201
    - metadata: {name: odd}
      spec: {hostAliases: [{ip: 010.0.0.1}], containers: [{name: main, image: "web:1", envFrom: [{configMapRef: {name: a-}}]}]}
  - [POST, /api/v1/namespaces/lesser/secrets, 201, {metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "null"}}]
  - - POST
    - /apis/batch/v1/namespaces/lesser/cronjobs
    - 422
    - metadata: {name: a}
      spec: {schedule: "@daily", jobTemplate: {spec: {completionMode: Indexed, template: {spec: {restartPolicy: Never, containers: *containers}}}}}

  - [POST, *classes, 201, {metadata: {name: lesser}, provisioner: example.com/a}]
  - [merge, /apis/storage.k8s.io/v1/storageclasses/lesser, 422, {parameters: {}}]
  - [POST, *pods, 403, {metadata: {name: a}, spec: {runtimeClassName: absent, containers: *containers}}]
  - [POST, /api/v1/nodes?dryRun=All, 201, {metadata: {name: lesser}}]

  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostNetwork: true, securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostNetwork: true, securityContext: {sysctls: [{name: net/core/somaxconn, value: "1"}]}}}]
  - [POST, *trial, 201, {metadata: {name: a}, spec: {containers: *containers, hostNetwork: true, securityContext: {sysctls: [{name: kernel.sem, value: "1"}]}}}]
  - [POST, *trial, 201, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: fs.mqueue.msg_max, value: "1"}]}}}]
  - [POST, *trial, 201, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.shm_next_id, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.msgmnb, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.msgmni, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.sem, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.shmall, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.shmmax, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *containers, hostIPC: true, securityContext: {sysctls: [{name: kernel.shmmni, value: "1"}]}}}]
  - [POST, *trial, 422, {metadata: {name: a}, spec: {containers: *with_device, volumes: [{name: data, emptyDir: {}}]}}]
  - [POST, *trial, 201, {metadata: {name: a}, spec: {containers: *with_device, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}]
  - [POST, *trial, 201, {metadata: {name: a}, spec: {containers: *with_device, volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: *claim}}}]}}]
  - - POST
    - /apis/apps/v1/namespaces/lesser/statefulsets
    - 201
    - metadata: {name: block}
      spec:
        selector: {matchLabels: {app: db}}
        template: {metadata: {labels: {app: db}}, spec: {containers: *with_device, volumes: [{name: data, emptyDir: {}}]}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
