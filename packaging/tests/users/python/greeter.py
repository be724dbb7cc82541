import applyd


def greet(client):
    metadata = {"name": "from-python", "namespace": "default"}
    return client.apply(
        [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"greeting": "hello"}}]
    )


if __name__ == "__main__":
    with applyd.Client(field_manager="greeter", spawn=True) as client:
        greet(client)
