# CustomResourceDefinitions that both servers must judge alike, down to each cause's field and reason.
# A row is the schema of `spec`. In the `whole` lists it is a merge patch of a valid definition.
shared:
  - &text {type: string, maxLength: 64}
  - &whole {type: integer}
  - &fields {a: *whole, b-c: *whole, namespace: *text}
  - &item {type: object, properties: *fields}
  - &version {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}

accepted:
  - {type: object, properties: *fields, x-kubernetes-validations: [{rule: "self.b__dash__c > 0 && self.__namespace__ != self.namespace"}]}
  - {type: object, additionalProperties: *item, maxProperties: 4, x-kubernetes-validations: [{rule: "self.any.a > 0 && self.all(k, v, v.a > size(k))"}]}
  - {type: array, maxItems: 4, items: *item, x-kubernetes-validations: [{rule: "self.all(self, self.a > 0) && self.transformList(i, x, x)[0].?a.optMap(y, y > 0).orValue(true)"}]}
  - {type: array, maxItems: 4, items: *item, x-kubernetes-validations: [{rule: "self.map(x, {'z': x.a}).all(x, x.z > 0) && sets.contains([1], [1])"}]}
  - {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == int || type(self) == google.protobuf.Duration"}]}
  - {type: object, properties: {any: {x-kubernetes-preserve-unknown-fields: true}}, x-kubernetes-validations: [{rule: "true"}]}
  - {type: object, properties: {a.b/c: *whole, __d: *whole, if: *whole}, x-kubernetes-validations: [{rule: "self.a__dot__b__slash__c + self.__underscores__d + self.__if__ > 0"}]}
  - {type: object, properties: {if: *whole, in: *whole, package: *whole}, x-kubernetes-validations: [{rule: "self.if > self.package && self.?if.hasValue()"}]}
  - {type: object, properties: *fields, x-kubernetes-validations: [{rule: "[1, 2,].size() > {'a': 1,}.size() // why\n && .self.a < 1e3 + .5", message: a}]}
  - {type: object, properties: *fields, x-kubernetes-validations: [{rule: "((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((true))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))"}]}
  - {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "self.kind != self.metadata.name"}]}
  - {type: object, x-kubernetes-embedded-resource: true, properties: {kind: *text, apiVersion: *text, metadata: {type: object, properties: {name: *text, generateName: *text, namespace: *text}}},
      x-kubernetes-validations: [{rule: "self.metadata.namespace != ''"}]}
  - {type: object, properties: {metadata: {type: object, properties: {labels: *item}}}, x-kubernetes-validations: [{rule: "self.metadata.labels.a > 0"}]}
  - {type: object, additionalProperties: true, x-kubernetes-validations: [{rule: "true", reason: FieldValueInvalid, optionalOldSelf: null}]}
  - {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: integer, x-kubernetes-validations: [{rule: "self > 0"}]}}
  - {type: object, default: {a: null}, properties: {a: {type: integer, nullable: true}}}
  - {type: integer, default: 1, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 1", optionalOldSelf: true}]}
  - {type: string, default: null, anyOf: [{nullable: false, description: ""}]}
  - {type: integer, default: 1, x-kubernetes-validations: [{rule: "self == oldSelf"}]}
  - {type: object, default: {}, properties: {a: {type: integer, default: 1}}}
  - {type: object, default: {z: 1}, x-kubernetes-preserve-unknown-fields: true}
  - {type: object, default: {apiVersion: v1, kind: A, metadata: {z: 1}}, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  - {type: object, properties: *fields, additionalProperties: true}
  - {type: array, uniqueItems: false, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic}}
  - {type: array, x-kubernetes-list-type: set, items: {type: array, items: *whole}}
  - {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, properties: {a: {type: integer, default: 0}}}}
  - {type: string, pattern: '^(?i)(?P<n>a{,2})[(\]]\Q(\E\012{x}\pL{1000}$'}
  - {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
  - {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {pattern: a}]}
  - {type: object, properties: *fields, oneOf: [{required: [a]}, {properties: {a: {minimum: 1}}}]}

refused:
  # Rules
  - {type: integer, x-kubernetes-validations: [{rule: "self.( > 1"}]}
  - {type: integer, x-kubernetes-validations: [{rule: "self = 1"}, {rule: "self >"}, {rule: "self == 'a"}, {rule: "(self"}, {rule: "has(self)"}]}
  - {type: integer, x-kubernetes-validations: [{rule: "slef > 1"}]}
  - {type: integer, x-kubernetes-validations: [{rule: " "}]}
  - {type: integer, x-kubernetes-validations: [{rule: "true", messageExpression: "'a' +"}]}
  - {type: integer, x-kubernetes-validations: [{rule: "true", reason: Wrong}]}
  - {type: object, properties: *fields, x-kubernetes-validations: [{rule: "self.z > 1"}, {rule: "has(self.z)"}, {rule: "oldSelf.?z.hasValue()"}]}
  - {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "has(self.z)"}]}
  - {type: array, maxItems: 4, items: *item, x-kubernetes-validations: [{rule: "self.all(x, x.z > 1)"}, {rule: "self[0].z > 1"}]}
  - {type: array, maxItems: 4, items: {type: integer, x-kubernetes-validations: [{rule: "self == oldSelf"}]}}
  # Defaults
  - {type: integer, default: 2, x-kubernetes-validations: [{rule: "oldSelf.hasValue()", optionalOldSelf: true}]}
  - {type: integer, default: one}
  - {type: integer, default: 0, minimum: 1}
  - {type: string, default: c, enum: [a, b]}
  - {type: integer, default: 0, x-kubernetes-validations: [{rule: "self > 0"}]}
  - {type: object, default: {z: 1}, properties: *fields}
  - {type: object, default: {a: one}, properties: *fields}
  - {type: object, default: {}, required: [a], properties: {a: {type: integer, default: 1}}}
  - {type: object, default: {}, properties: {a: {type: integer, default: 1}}, x-kubernetes-validations: [{rule: "self.a > 0"}]}
  # Lists and maps
  - {type: array, items: *item, x-kubernetes-list-type: map}
  - {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  - {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [z]}
  - {type: array, items: *text, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  - {type: array, items: {type: object, required: [a], properties: {a: *item}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  - {type: array, items: *item, x-kubernetes-list-map-keys: [a]}
  - {type: array, items: *item, x-kubernetes-list-type: set}
  - {type: array, items: *text, x-kubernetes-list-type: bag}
  - {type: array, items: *text, uniqueItems: true}
  - {type: string, x-kubernetes-list-type: atomic}
  - {type: string, x-kubernetes-map-type: atomic}
  - {type: object, x-kubernetes-map-type: whole}
  - {type: object, properties: *fields, additionalProperties: *text}
  - {type: object, properties: *fields, additionalProperties: false}
  # Structure
  - {type: array}
  - {type: text}
  - {properties: *fields}
  - {type: object, $ref: "#/definitions/a"}
  - {type: object, x-kubernetes-preserve-unknown-fields: false}
  - {type: string, anyOf: [{type: string}, {default: a}, {description: a}, {nullable: true}]}
  - {type: object, properties: *fields, not: {properties: {a: {type: integer}}}}
  # Patterns
  - {type: string, pattern: "(?!a)"}
  - {type: string, pattern: '(a)\1'}
  - {type: string, pattern: "[a"}
  - {type: string, pattern: "*.a"}
  - {type: string, pattern: "a{1,1001}"}

whole_accepted:
  - {metadata: {name: probes.a.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, a test"}}, spec: {group: a.k8s.io}}
  - {metadata: {name: probes.a.x-k8s.io}, spec: {group: a.x-k8s.io}}
  - spec: {versions: [{<<: *version, schema: {openAPIV3Schema: {type: object, properties: {metadata: {type: object, properties: {name: *text}}},
      x-kubernetes-validations: [{rule: "self.metadata.name != self.kind + self.apiVersion + self.metadata.generateName"}]}}}]}

whole_refused:
  - {metadata: {name: probes.a.k8s.io}, spec: {group: a.k8s.io}}
  - {metadata: {name: probes.kubernetes.io, annotations: {api-approved.kubernetes.io: surely}}, spec: {group: kubernetes.io}}
  - spec: {versions: [{<<: *version, schema: {openAPIV3Schema: {type: object, properties: {metadata: {type: object, properties: {labels: {type: object}}}}}}}]}
  - spec: {versions: [{<<: *version, schema: {openAPIV3Schema: {type: object, properties: {metadata: {type: object, description: a}}}}}]}
  - spec: {versions: [{<<: *version, schema: {openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: "has(self.metadata.labels)"}]}}}]}
  - spec: {versions: [{<<: *version, schema: {openAPIV3Schema: {type: string}}}]}
  - spec: {versions: [*version, {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {a: {}}}}}]}
  - spec: {versions: [{name: v1, served: true, storage: true}]}
  - spec: {conversion: {strategy: Webhook}}
  - spec: {conversion: {strategy: Odd}}
  - spec: {conversion: {webhook: {clientConfig: {caBundle: eA==}}}}
  - spec: {conversion: {strategy: None, webhook: {conversionReviewVersions: [v1]}}}
  - spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v9], clientConfig: {}}}}
