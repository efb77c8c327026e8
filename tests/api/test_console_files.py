import pytest


@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_files_need_no_key_and_carry_a_strict_policy(http):
    for path, kind in (("/console", "text/html"), ("/console/scripts/main.js", "text/javascript")):
        reply = http.get(path, headers={"Authorization": ""})
        policy = reply.headers["content-security-policy"]
        assert reply.headers["content-type"].startswith(kind)
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy and "http" not in policy
    assert http.get("/console/%2e%2e/__init__.py").status_code == 404
