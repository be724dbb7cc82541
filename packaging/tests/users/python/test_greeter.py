import applyd
from greeter import greet


def test_the_second_greeting_changes_nothing(applyd_fake):
    with applyd.Client(field_manager="greeter") as client:
        assert client.info().fake
        assert [greet(client).summary.created for _ in range(2)] == [1, 0]
