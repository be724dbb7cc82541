# Everything that a CRD can do to a generator.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: "Ends a comment */ or a docstring \"\"\" \"\"\"\"\" </summary> & \\u000a \\N \\\nnext\rline\u2028and\u0085more\0 \u202e é 😀\n\n@deprecated {@code \""
          properties:
            metadata: {type: object}
            spec:
              type: object
              description: Ends in a backslash \
              properties:
                count: {type: integer, format: int32, description: 'Ends in a "quote"'}
                big: {type: integer}
                ratio: {type: number}
                enabled: {type: boolean}
                label: {type: string}
                timer: {type: integer, nullable: true}
                port: {x-kubernetes-int-or-string: true}
                sizes:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    pattern: '^[0-9]+([KMGTPE]i)?$'
                mode: {type: string, enum: [Fast, fast, "!=", "", "3d", "a\"b\\u0022\n😀"]}
                tags: {type: array, items: {type: string}}
                gaps: {type: array, items: {type: integer, nullable: true}}
                grid: {type: array, items: {type: array, items: {type: number}}}
                rules:
                  type: object
                  additionalProperties:
                    type: array
                    items: {type: object, properties: {allow: {type: boolean}}}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties:
                    spec: {type: object, properties: {size: {type: integer}}}
                names:
                  type: object
                  properties:
                    "": &text {type: string}
                    3d: *text
                    "a\"b\\u0022\n😀": *text
                    class: *text
                    core_v1: *text
                    dataclass: *text
                    equals: *text
                    extraFields: *text
                    field: *text
                    from: *text
                    fromManifest: *text
                    getField: *text
                    hashCode: *text
                    int: *text
                    list: *text
                    max-age: *text
                    max_age: *text
                    maxAge: *text
                    MaxAge: *text
                    mro: *text
                    namespace: *text
                    None: *text
                    self: *text
                    str: *text
                    toManifest: *text
                    toString: *text
                    value: {type: string, nullable: true}
                    valueIsNull: *text
                    valueNull: *text
                    widgetNames: *text
                    wire: *text
                    zs: {type: array, items: {type: integer}}
                    größe: *text
                    名前: *text
                    __init__: *text
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: objects.3rd-party.example.com
spec:
  group: 3rd-party.example.com
  scope: Namespaced
  names: {kind: Object, plural: objects}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            meta: {type: object, properties: {list: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}}}
