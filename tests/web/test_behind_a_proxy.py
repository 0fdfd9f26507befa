"""The server behind nginx with HTTPS, set up as the manual says."""

import os
import re
import socket
import ssl
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from web.browsers import press, shows
from web.support import AS_BROWSER, GATED, PAIR, TOKEN, Server, scores

MANUAL = Path(__file__).parents[2] / "docs" / "web.md"
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    {location}
  }}
}}
"""
SELF_SIGNED = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test "
    "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
)


@pytest.fixture(scope="module")
def proxied(locked, need_program, tmp_path_factory):
    folder, nginx = tmp_path_factory.mktemp("nginx"), need_program("nginx")
    openssl = [need_program("openssl"), *SELF_SIGNED.split()]
    subprocess.run(openssl, cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    location = location.replace("http://127.0.0.1:8000", locked.address)
    (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))
    address, trusted = f"https://127.0.0.1:{port}", folder / "cert.pem"
    with (
        subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {TOKEN}"},
            verify=ssl.create_default_context(cafile=trusted),
            timeout=120,
            trust_env=False,
        ) as client,
    ):
        try:
            # It writes this file once it listens.
            while not (folder / "nginx.pid").exists():
                assert proxy.poll() is None
                time.sleep(0.02)
            yield Server(address, locked.folder, client)
        finally:
            proxy.terminate()


def test_a_browser_signs_in_compares_and_stays_on_https(proxied, browser):
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(f"{proxied.address}/")
        page.get_by_label("Access token").fill(TOKEN)
        press(page, "Sign in")
        for field, path in PAIR.items():
            page.set_input_files(f"[name={field}]", path)
        press(page, "Compare")
        press(page, "Use the suggested rules")
        shows(page, "Gate: BLOCK")
        assert page.url.startswith(f"{proxied.address}/reports/")
        assert [(c["secure"], c["httpOnly"]) for c in context.cookies()] == [(True, True)]
        press(page, "Sign out")
        shows(page, "Access token")
        assert context.cookies() == []


def test_a_large_upload_passes(proxied):
    file = scores("proxied", [True] * 80_000)
    assert len(file[1]) > 1024**2
    assert proxied.upload({"baseline": file}).json()["runs"][0]["cases"] == 80_000


def test_a_policy_of_any_length_passes_with_a_link_or_without(proxied):
    linked = set()
    for size in (*range(1500, 2400, 150), 3000, 4000):
        text = GATED["policy"].read_bytes() + f"\n# {os.urandom(size).hex()}".encode()
        answer = proxied.upload(PAIR | {"policy": ("long.yaml", text)}, AS_BROWSER)
        linked.add(answer.is_redirect)
        if answer.is_redirect:
            answer = proxied.page(answer.headers["Location"])
        assert "Gate: BLOCK" in answer.text, size
    assert linked == {True, False}
