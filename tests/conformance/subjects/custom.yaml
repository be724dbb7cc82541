# Custom resources for the differential test, and the objects that must exist before it starts.
shared:
  metadata: &metadata
    labels??: {tier?: {$oneOf: [web, db]}}
    finalizers??: {$someOf: [example.com/a, example.com/b]}
  string: &string {type: string}
  integer: &integer {type: integer}
  pair: &pair {type: object, properties: {a: *string, b: *string}}
  value: &value {$oneOf: [x, z]}
  pairValue: &pairValue {a?: *value, b?: *value}
  anything: &anything
    $oneOf: [1, text, null, [1, 2], [{name: a}], {}, {a?: 1, b?: {c?: *value, d?: [1]}}, {a: {c: x}}]
  schema: &schema
    openAPIV3Schema:
      type: object
      properties:
        spec:
          type: object
          properties:
            replicas: {type: integer, minimum: 0}
            mode: {type: string, enum: [fast, slow], default: slow}
            ratio: {type: number}
            timer: {type: integer, nullable: true, default: 30}
            port: {x-kubernetes-int-or-string: true}
            serial: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
            struct: *pair
            atomicStruct: {<<: *pair, x-kubernetes-map-type: atomic}
            map: {type: object, additionalProperties: *string}
            atomicMap: {type: object, additionalProperties: *string, x-kubernetes-map-type: atomic}
            mapOfStructs: {type: object, additionalProperties: *pair}
            atomicList: {type: array, items: *pair}
            set: {type: array, items: *string, x-kubernetes-list-type: set}
            numberSet: {type: array, items: *integer, x-kubernetes-list-type: set}
            keyed:
              type: array
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys: [name]
              items:
                type: object
                required: [name]
                properties:
                  name: *string
                  value: *string
                  tags: {type: array, items: *string, x-kubernetes-list-type: set}
                  struct: *pair
            twoKeys:
              type: array
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys: [port, protocol]
              items:
                type: object
                required: [port]
                properties: {port: *integer, protocol: {type: string, default: TCP}, value: *string}
            open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: *string}}
        status:
          type: object
          properties:
            replicas: *integer
            selector: *string
            set: {type: array, items: *string, x-kubernetes-list-type: set}
  spec: &spec
    replicas?: {$mostly: [{$oneOf: [0, 1, 2]}, -1, null]}
    mode??: {$mostly: [fast, slow, other]}
    ratio??: {$oneOf: [1, 1.5]}
    timer??: {$oneOf: [null, 5]}
    port??: {$oneOf: [80, http]}
    serial??: {$mostly: [one, two]}
    struct??: *pairValue
    atomicStruct??: *pairValue
    map??: {a?: *value, b.c?: *value}
    atomicMap??: *pairValue
    mapOfStructs??: {one?: *pairValue, two?: *pairValue}
    atomicList??: {$someOf: [*pairValue, {a: x}]}
    set?: {$someOf: [a, b, c, d, {$rarely: a}]}
    numberSet??: {$someOf: [1, 2, 3]}
    keyed?:
      $someOf:
        - {name!: a, value?: *value, tags??: {$someOf: [a, b, c]}}
        - {name!: b, value?: *value, struct??: *pairValue}
        - {name!: c}
        - {name!: d}
    twoKeys??:
      $someOf:
        - {port!: 80, protocol?: TCP, value?: *value}
        - {port!: 80, protocol!: UDP, value?: *value}
        - {port!: 443}
    open??: {known?: *value, one?: *anything, two??: *anything}
    unknown???: 1
  status: &status {replicas?: {$oneOf: [0, 2]}, selector?: app=web, set?: {$someOf: [a, b, c]}}

fixtures:
  - collection: /apis/storage.k8s.io/v1/storageclasses
    object: {metadata: {name: growing}, provisioner: example.com/disks, allowVolumeExpansion: true}
  - collection: &definitions /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    object:
      metadata: {name: widgets.conformance.example.com}
      spec:
        group: conformance.example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema: *schema
            subresources:
              status: {}
              scale:
                specReplicasPath: .spec.replicas
                statusReplicasPath: .status.replicas
                labelSelectorPath: .status.selector
  - collection: *definitions
    object:
      metadata: {name: gadgets.conformance.example.com}
      spec:
        group: conformance.example.com
        scope: Cluster
        names: {kind: Gadget, plural: gadgets}
        versions:
          - {name: v1, served: true, storage: false, schema: *schema}
          - {name: v2, served: true, storage: true, schema: *schema}
  - collection: *definitions
    object:
      metadata: {name: blobs.conformance.example.com}
      spec:
        group: conformance.example.com
        scope: Namespaced
        names: {kind: Blob, plural: blobs}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}

subjects:
  - collection: /apis/conformance.example.com/v1/namespaces/default/widgets
    weight: 8
    scales: true
    status: *status
    manifest: {apiVersion!: conformance.example.com/v1, kind!: Widget, metadata: *metadata, spec: *spec}

  - collection: /apis/conformance.example.com/v1/gadgets
    weight: 2
    manifest:
      {apiVersion!: conformance.example.com/v1, kind!: Gadget, metadata: *metadata, spec: *spec, status?: *status}

  - collection: /apis/conformance.example.com/v1/namespaces/default/blobs
    weight: 3
    manifest:
      apiVersion!: conformance.example.com/v1
      kind!: Blob
      metadata: *metadata
      spec: {one?: *anything, two?: *anything, struct?: *pairValue}
