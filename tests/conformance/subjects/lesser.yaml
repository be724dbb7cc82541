# The other kinds that operators write. template.rs explains the marks.
subjects:
  - collection: /apis/networking.k8s.io/v1/namespaces/default/ingresses
    manifest:
      apiVersion!: networking.k8s.io/v1
      kind!: Ingress
      metadata!: &metadata {labels?: {tier: {$oneOf: [web, db]}}}
      spec!:
        ingressClassName?: {$oneOf: [a, b]}
        tls??: [{hosts: [a.example.com], secretName?: a}]
        rules:
          - host?: {$mostly: [a.example.com, "*.example.com", 192.0.2.1]}
            http!:
              paths!:
                - path: {$mostly: [/, /a, a]}
                  pathType: {$oneOf: [Prefix, Exact]}
                  backend!: {service!: {name!: web, port!: {$oneOf: [{number!: 80}, {name!: http}]}}}
    status: {loadBalancer: {ingress?: [{ip!: 192.0.2.1}]}}

  - collection: /apis/networking.k8s.io/v1/namespaces/default/networkpolicies
    manifest:
      apiVersion!: networking.k8s.io/v1
      kind!: NetworkPolicy
      metadata!: *metadata
      spec!:
        podSelector: &selector {matchLabels?: {app!: {$oneOf: [web, db]}}}
        policyTypes?: {$someOf: [Ingress, Egress]}
        ingress?: [{from?: [{podSelector!: *selector}], ports?: [{port: {$mostly: [80, http, 70000]}, protocol?: UDP}]}]
        egress?: [{to: [{ipBlock!: {cidr!: {$mostly: [192.0.2.0/24, 192.0.2.1]}}}]}]

  - collection: /apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers
    manifest:
      apiVersion!: autoscaling/v2
      kind!: HorizontalPodAutoscaler
      metadata!: *metadata
      spec!:
        scaleTargetRef!: {apiVersion!: apps/v1, kind!: Deployment, name!: {$oneOf: [a, b]}}
        minReplicas?: {$oneOf: [1, 2, 4]}
        maxReplicas: {$oneOf: [3, 5]}
        metrics?: [{type!: Resource, resource: {name!: memory, target!: {type!: Utilization, averageUtilization: {$oneOf: [50, 70]}}}}]
        behavior??: {scaleDown?: {stabilizationWindowSeconds: 60}, scaleUp?: {selectPolicy: Min}}

  - collection: /apis/policy/v1/namespaces/default/poddisruptionbudgets
    manifest:
      apiVersion!: policy/v1
      kind!: PodDisruptionBudget
      metadata!: *metadata
      spec!: {selector: *selector, minAvailable?: {$mostly: [1, 50%, 150%]}, maxUnavailable??: 1}
    status: {disruptionsAllowed?: 1, currentHealthy?: 2}

  - collection: /apis/storage.k8s.io/v1/storageclasses
    manifest:
      apiVersion!: storage.k8s.io/v1
      kind!: StorageClass
      metadata!: *metadata
      provisioner: {$mostly: [example.com/a, example.com/b]}
      parameters??: {type: ssd}
      reclaimPolicy??: {$oneOf: [Delete, Retain]}
      allowVolumeExpansion?: {$oneOf: [true, false]}

  - collection: /api/v1/namespaces/default/serviceaccounts
    manifest:
      apiVersion!: v1
      kind!: ServiceAccount
      metadata!: *metadata
      automountServiceAccountToken?: {$oneOf: [true, false]}
      secrets?: {$someOf: [{name!: a}, {name!: b}]}
      imagePullSecrets?: {$someOf: [{name!: a}, {name!: b}]}

  - collection: /apis/coordination.k8s.io/v1/namespaces/default/leases
    manifest:
      apiVersion!: coordination.k8s.io/v1
      kind!: Lease
      metadata!: *metadata
      spec!: {holderIdentity?: {$oneOf: [a, b, ""]}, leaseDurationSeconds?: {$mostly: [15, 0]}, renewTime?: "2026-01-01T00:00:00.000000Z"}

  # Its rules name no kind that is served, so that no other request meets it.
  - collection: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    manifest:
      apiVersion!: admissionregistration.k8s.io/v1
      kind!: ValidatingWebhookConfiguration
      metadata!: *metadata
      webhooks:
        - name!: {$oneOf: [a.example.com, b.example.com]}
          admissionReviewVersions!: [v1]
          sideEffects: None
          clientConfig!: {$mostly: [{service!: {namespace!: a, name!: a}}, {url!: "https://127.0.0.1:1/"}]}
          timeoutSeconds?: {$mostly: [5, 99]}
          rules?: [{operations!: [CREATE], apiGroups!: [absent.example], apiVersions!: [v1], resources!: [a]}]
