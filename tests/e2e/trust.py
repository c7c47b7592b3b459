"""Whether a bundle trusts a server, judged by a handshake in memory, with no API server's cache between."""

import ssl
import tempfile
from contextlib import suppress

from harness.certs import Pair
from harness.https import server_context


def accepts(bundle: bytes, pair: Pair, name: str) -> bool:
    if not bundle:
        return False
    context = ssl.create_default_context(cadata=bundle.decode())
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = context.wrap_bio(to_client, to_server, server_hostname=name)
    server = server_context(pair).wrap_bio(to_server, to_client, server_side=True)
    for side in (client, server):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    try:
        client.do_handshake()
    except ssl.SSLCertVerificationError:
        return False
    return True


def accepts_each_other(server: dict[str, bytes], client: dict[str, bytes]) -> bool:
    """Mutual TLS between two programs that have read these Secrets. Names are not checked."""
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    sides = []
    for data, bios in ((client, (to_client, to_server)), (server, (to_server, to_client))):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if sides else ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=data["ca.crt"].decode())
        with tempfile.NamedTemporaryFile() as file:
            file.write(data["tls.crt"] + data["tls.key"])
            file.flush()
            context.load_cert_chain(file.name)
        sides.append(context.wrap_bio(*bios, server_side=bool(sides)))
    try:
        for side in sides * 2:
            with suppress(ssl.SSLWantReadError):
                side.do_handshake()
    except ssl.SSLError:
        return False
    return all(side.getpeercert() is not None for side in sides)
