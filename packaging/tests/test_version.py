import shutil

from applyd_dist.project import ROOT, VERSION, other_versions


def test_all_parts_have_one_version_and_one_that_falls_behind_is_named(tmp_path):
    assert other_versions() == []

    for part in ["clients/python", "clients/java", "clients/dotnet"]:
        (tmp_path / part).mkdir(parents=True)
        for file in filter(lambda it: it.is_file(), (ROOT / part).iterdir()):
            shutil.copy(file, tmp_path / part)
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    chart = tmp_path / "deploy/helm/Chart.yaml"
    chart.write_text(chart.read_text().replace(f"appVersion: {VERSION}", "appVersion: 0.0.1"))

    assert other_versions(tmp_path) == ["deploy/helm/Chart.yaml"]
