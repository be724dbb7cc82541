apiVersion: example.com/v1
kind: Site
metadata:
  name: shop
spec:
  image: registry.example.com/shop
  version: "1.0"
  settings: {THEME: dark}
  host: shop.example.com
