resources: [crd.yaml, role.yaml, operator.yaml]
components: [applyd]
images: [{name: applyd, newName: registry.example.com/applyd, newTag: 0.1.0}]
