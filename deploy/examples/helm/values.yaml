image: registry.example.com/shop-operator:1.0.0

applyd:
  image: registry.example.com/applyd:0.1.0
