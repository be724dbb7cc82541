# Valid objects, between them with most fields that operators write. Each field of each is damaged in every way.
shared:
  - &labels {app: web}
  - &selector {matchLabels: *labels}
  - &expressions {matchExpressions: [{key: tier, operator: In, values: [a]}, {key: zone, operator: Exists}]}
  - &containers [{name: main, image: "web:1"}]
  - &template {metadata: {labels: *labels}, spec: {containers: *containers}}
  - &once {spec: {restartPolicy: Never, containers: *containers}}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &files [{key: a, path: dir/a, mode: 256}]
  - &nodes {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
  - &rule {operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [sites, sites/status], scope: Namespaced}
  - &rules [{apiGroups: [""], resources: [pods], resourceNames: [a], verbs: [get]}]

objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      labels: {example.com/app: web}
      annotations: {example.com/note: text}
      finalizers: [example.com/hold]
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: a, uid: "1", controller: true, blockOwnerDeletion: true}]
    immutable: false
    data: {app.conf: text}
    binaryData: {logo.png: AAEC}
  - {apiVersion: v1, kind: Secret, metadata: {name: a}, type: Opaque, data: {a: YQ==}, stringData: {b: text}}
  - {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/tls, data: {tls.crt: YQ==, tls.key: YQ==}}
  - {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/basic-auth, stringData: {password: a}}
  - {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/ssh-auth, stringData: {ssh-privatekey: a}}
  - {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {kubernetes.io/service-account.name: a}}, type: kubernetes.io/service-account-token}
  - {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/warn: baseline, pod-security.kubernetes.io/warn-version: latest}}, spec: {finalizers: [example.com/hold]}}
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: a}
    automountServiceAccountToken: false
    imagePullSecrets: [{name: registry}]
    secrets: [{name: token}]

  # Pods
  - apiVersion: v1
    kind: Pod
    metadata: {name: containers}
    spec:
      initContainers:
        - {name: init, image: "init:1", command: [sh], workingDir: /tmp}
        - {name: proxy, image: "proxy:1", restartPolicy: Always, startupProbe: {grpc: {port: 9000, service: a}, successThreshold: 1}}
      containers:
        - name: main
          image: "web:1"
          imagePullPolicy: Always
          args: [serve]
          terminationMessagePolicy: File
          ports: [{name: http, containerPort: 80, protocol: TCP, hostPort: 8080, hostIP: 127.0.0.1}]
          env:
            - {name: A, value: a}
            - {name: B, valueFrom: {secretKeyRef: {name: a, key: a, optional: true}}}
            - {name: C, valueFrom: {configMapKeyRef: {name: a, key: a}}}
            - {name: D, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
            - {name: E, valueFrom: {resourceFieldRef: {containerName: main, resource: limits.memory, divisor: 1Mi}}}
          envFrom: [{prefix: A_, configMapRef: {name: a}}, {secretRef: {name: a}}]
          resources: {limits: {cpu: "2", memory: 1Gi, example.com/gpu: "1"}, requests: {cpu: 500m, example.com/gpu: "1"}}
          resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
          livenessProbe:
            httpGet: {path: /live, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: a}]}
            initialDelaySeconds: 5
            periodSeconds: 5
            timeoutSeconds: 2
            failureThreshold: 2
            terminationGracePeriodSeconds: 5
          readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
          lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 5}}}
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            runAsNonRoot: true
            privileged: false
            allowPrivilegeEscalation: false
            procMount: Default
            capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
            seccompProfile: {type: Localhost, localhostProfile: a.json}
  - apiVersion: v1
    kind: Pod
    metadata: {name: volumes}
    spec:
      serviceAccountName: a
      containers:
        - name: main
          image: "web:1"
          volumeMounts:
            - {name: settings, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: scratch, mountPath: /b, subPathExpr: $(A), mountPropagation: HostToContainer}
          volumeDevices: [{name: data, devicePath: /dev/a}]
      volumes:
        - {name: settings, configMap: {name: a, defaultMode: 420, optional: true, items: *files}}
        - {name: login, secret: {secretName: a, defaultMode: 256}}
        - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        - {name: data, persistentVolumeClaim: {claimName: a, readOnly: true}}
        - {name: host, hostPath: {path: /var/log, type: Directory}}
        - {name: shared, nfs: {server: nfs.example.com, path: /a}}
        - {name: driver, csi: {driver: csi.example.com, volumeAttributes: {a: b}, nodePublishSecretRef: {name: a}}}
        - {name: own, ephemeral: {volumeClaimTemplate: {metadata: {labels: *labels}, spec: *claim}}}
        - name: about
          downwardAPI:
            items:
              - {path: labels, fieldRef: {fieldPath: metadata.labels}}
              - {path: cpu, resourceFieldRef: {containerName: main, resource: limits.cpu, divisor: 1m}}
        - name: all
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: a, expirationSeconds: 3600}
              - configMap: {name: a, items: *files}
              - secret: {name: a}
  - apiVersion: v1
    kind: Pod
    metadata: {name: placement}
    spec:
      containers: *containers
      nodeSelector: {zone: a}
      schedulerName: mine
      schedulingGates: [{name: example.com/quota}]
      tolerations:
        - {key: a, operator: Equal, value: b, effect: NoSchedule}
        - {key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      topologySpreadConstraints:
        - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector, nodeTaintsPolicy: Honor}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: *nodes
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              preference:
                matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
                matchFields: [{key: metadata.name, operator: In, values: [a]}]
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: *expressions, namespaces: [a]}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, podAffinityTerm: {topologyKey: zone, labelSelector: *selector, namespaceSelector: *selector}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: settings}
    spec:
      containers: [{name: main, image: "web:1", resources: {claims: [{name: gpu}]}}]
      resourceClaims: [{name: gpu, resourceClaimName: a}]
      restartPolicy: OnFailure
      activeDeadlineSeconds: 60
      terminationGracePeriodSeconds: 10
      serviceAccountName: a
      imagePullSecrets: [{name: registry}]
      hostname: a
      subdomain: b
      nodeName: node-1
      os: {name: linux}
      hostPID: false
      hostNetwork: false
      hostUsers: true
      shareProcessNamespace: true
      hostAliases: [{ip: 192.0.2.1, hostnames: [a.example.com]}]
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
      readinessGates: [{conditionType: example.com/ready}]
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [2000]
        sysctls: [{name: net.core.somaxconn, value: "1024"}]
        seccompProfile: {type: RuntimeDefault}
        appArmorProfile: {type: Localhost, localhostProfile: a}

  # Workloads
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      replicas: 2
      minReadySeconds: 5
      progressDeadlineSeconds: 60
      revisionHistoryLimit: 2
      paused: false
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
      selector: {matchLabels: *labels, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
      template: {metadata: {labels: *labels, annotations: {example.com/note: a}}, spec: {restartPolicy: Always, containers: *containers}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 2
      serviceName: a
      minReadySeconds: 5
      revisionHistoryLimit: 2
      podManagementPolicy: Parallel
      ordinals: {start: 1}
      updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 1}}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
      selector: *selector
      template: {metadata: {labels: *labels}, spec: {containers: [{name: main, image: "db:1", volumeMounts: [{name: data, mountPath: /a}]}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: a}
    spec:
      minReadySeconds: 5
      revisionHistoryLimit: 2
      updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
      selector: *selector
      template:
        metadata: {labels: *labels}
        spec: {hostNetwork: true, containers: [{name: main, image: "agent:1", ports: [{containerPort: 80, hostPort: 80}]}]}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a}, spec: {replicas: 2, minReadySeconds: 5, selector: *selector, template: *template}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      completionMode: Indexed
      completions: 5
      parallelism: 2
      backoffLimit: 3
      backoffLimitPerIndex: 1
      maxFailedIndexes: 2
      activeDeadlineSeconds: 60
      ttlSecondsAfterFinished: 60
      suspend: false
      managedBy: example.com/queue
      podReplacementPolicy: Failed
      successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
      podFailurePolicy:
        rules:
          - {action: FailJob, onExitCodes: {containerName: main, operator: In, values: [2, 3]}}
          - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      template: *once
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: a}
    spec:
      schedule: "*/5 * * * *"
      timeZone: Europe/Paris
      concurrencyPolicy: Forbid
      startingDeadlineSeconds: 60
      successfulJobsHistoryLimit: 1
      failedJobsHistoryLimit: 1
      jobTemplate: {metadata: {labels: *labels}, spec: {backoffLimit: 2, manualSelector: false, template: *once}}

  # Networking
  - apiVersion: v1
    kind: Service
    metadata: {name: a}
    spec:
      type: LoadBalancer
      selector: *labels
      ports:
        - {name: http, port: 80, targetPort: web, protocol: TCP, appProtocol: http}
        - {name: dns, port: 53, targetPort: 5353, protocol: UDP, nodePort: 30053}
      externalIPs: [192.0.2.1]
      externalTrafficPolicy: Local
      internalTrafficPolicy: Cluster
      ipFamilies: [IPv4]
      ipFamilyPolicy: SingleStack
      allocateLoadBalancerNodePorts: true
      loadBalancerClass: example.com/lb
      loadBalancerSourceRanges: [192.0.2.0/24]
      sessionAffinity: ClientIP
      sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
      trafficDistribution: PreferClose
  - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, selector: *labels, publishNotReadyAddresses: true}}
  - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ExternalName, externalName: db.example.com}}
  - apiVersion: v1
    kind: Endpoints
    metadata: {name: a}
    subsets: [{addresses: [{ip: 192.0.2.1, hostname: a, nodeName: a}], ports: [{name: http, port: 80, protocol: TCP}]}]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: a}
    addressType: IPv4
    endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}, hostname: a, nodeName: a, zone: a, hints: {forZones: [{name: a}]}}]
    ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}]
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: a}
    spec:
      ingressClassName: nginx
      defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
      tls: [{hosts: [a.example.com], secretName: a}]
      rules:
        - host: a.example.com
          http:
            paths:
              - {path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}
              - {path: /b, pathType: ImplementationSpecific, backend: {service: {name: a, port: {name: http}}}}
  - apiVersion: networking.k8s.io/v1
    kind: IngressClass
    metadata: {name: a}
    spec: {controller: example.com/ingress, parameters: {apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: a}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: a}
    spec:
      podSelector: *selector
      policyTypes: [Ingress, Egress]
      ingress: [{from: [{namespaceSelector: *expressions, podSelector: *selector}], ports: [{port: http, protocol: TCP}]}]
      egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/28]}}], ports: [{port: 8000, endPort: 9000}]}]

  # Storage
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: a}
    spec:
      <<: *claim
      storageClassName: fast
      volumeAttributesClassName: gold
      volumeMode: Block
      volumeName: a
      selector: *selector
      dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: a}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      persistentVolumeReclaimPolicy: Delete
      storageClassName: fast
      mountOptions: [noatime]
      claimRef: {namespace: a, name: a}
      csi: {driver: csi.example.com, volumeHandle: a, nodePublishSecretRef: {namespace: a, name: a}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: a}
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOncePod], local: {path: /mnt/a}, nodeAffinity: {required: *nodes}}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: a}
    provisioner: csi.example.com
    parameters: {type: ssd}
    reclaimPolicy: Retain
    volumeBindingMode: WaitForFirstConsumer
    allowVolumeExpansion: true
    allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
  - apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    metadata: {name: csi.example.com}
    spec: {attachRequired: false, fsGroupPolicy: File, volumeLifecycleModes: [Ephemeral], tokenRequests: [{audience: a, expirationSeconds: 600}]}

  # Policies
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: a}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
      minReplicas: 2
      maxReplicas: 5
      metrics:
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
        - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 1Gi}}}
        - {type: Pods, pods: {metric: {name: requests, selector: *selector}, target: {type: AverageValue, averageValue: "10"}}}
        - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "10"}}}
        - type: Object
          object: {describedObject: {apiVersion: v1, kind: Service, name: a}, metric: {name: hits}, target: {type: Value, value: "10"}}
      behavior:
        scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: a}
    spec: {minAvailable: 50%, selector: *expressions, unhealthyPodEvictionPolicy: AlwaysAllow}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {maxUnavailable: 1, selector: *selector}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: a}
    spec:
      hard: {pods: "10", requests.cpu: "4"}
      scopes: [NotTerminating]
      scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: a}
    spec:
      limits:
        - {type: Container, min: {cpu: 100m}, max: {cpu: "2"}, default: {cpu: "1"}, maxLimitRequestRatio: {cpu: "4"}}
        - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1000, description: text, preemptionPolicy: Never}
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: a}
    spec: {holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2026-01-01T00:00:00.000000Z"}
  - apiVersion: v1
    kind: Event
    metadata: {name: a}
    involvedObject: {apiVersion: v1, kind: Pod, namespace: damaged-objects, name: a}
    type: Warning
    reason: Failed
    message: text
    count: 2
    source: {component: a}
    lastTimestamp: "2026-01-01T00:00:00Z"
  - apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: a}
    regarding: {apiVersion: v1, kind: Pod, namespace: damaged-objects, name: a}
    eventTime: "2026-01-01T00:00:00.000000Z"
    type: Normal
    reason: Created
    action: Create
    note: text
    reportingController: example.com/operator
    reportingInstance: a
    series: {count: 2, lastObservedTime: "2026-01-01T00:00:00.000000Z"}

  # RBAC
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: *rules}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: a}
    aggregationRule: {clusterRoleSelectors: [*selector]}
    rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: a}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}
    subjects: [{kind: ServiceAccount, name: a}, {apiGroup: rbac.authorization.k8s.io, kind: User, name: a}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: a}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}
    subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: Group, name: a}]

  # Admission
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: a}
    webhooks:
      - name: sites.example.com
        clientConfig: {service: {namespace: a, name: a, path: /mutate, port: 9443}, caBundle: YQ==}
        rules: [*rule]
        admissionReviewVersions: [v1]
        sideEffects: None
        failurePolicy: Ignore
        matchPolicy: Exact
        reinvocationPolicy: IfNeeded
        timeoutSeconds: 5
        namespaceSelector: *expressions
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: a}
    webhooks:
      - name: sites.example.com
        clientConfig: {url: "https://127.0.0.1:9443/validate"}
        rules: [*rule]
        admissionReviewVersions: [v1, v1beta1]
        sideEffects: NoneOnDryRun
        objectSelector: *selector
        matchConditions: [{name: named, expression: "request.name != ''"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: a}
    spec:
      failurePolicy: Fail
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints: {resourceRules: [*rule], excludeResourceRules: [{<<: *rule, resourceNames: [a]}]}
      variables: [{name: most, expression: int(params.data.most)}]
      validations: [{expression: object.spec.replicas <= variables.most, message: too many, messageExpression: "'over ' + params.data.most", reason: Forbidden}]
      auditAnnotations: [{key: replicas, valueExpression: string(object.spec.replicas)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: a}
    spec:
      policyName: a
      validationActions: [Deny, Audit]
      paramRef: {name: a, namespace: a, parameterNotFoundAction: Deny}
      matchResources: {namespaceSelector: *selector}
