"""Makes the RSA key of a Chef client."""

from bench.processes import Place

PRIVATE_KEY = "chef.key"
PUBLIC_KEY = "chef.pub"


def make_key(place: Place) -> None:
    place.run("openssl", "genrsa", "-out", PRIVATE_KEY, "2048")
    place.run("openssl", "rsa", "-in", PRIVATE_KEY, "-pubout", "-out", PUBLIC_KEY)
