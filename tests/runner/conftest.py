import pytest
import toy_project


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "my {project}"
    toy_project.build(root)
    monkeypatch.chdir(root)
    return root
