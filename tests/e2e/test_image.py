"""local.image, and the script that makes images."""

import os

import pytest
from harness import images
from harness.specs import cluster_spec, node_set

PACKAGE = """mkdir -p /tmp/tool/DEBIAN /tmp/tool/usr/bin && cd /tmp
printf 'Package: tool\\nVersion: 1\\nArchitecture: all\\nMaintainer: none\\nDescription: none\\n' >tool/DEBIAN/control
cp /usr/bin/hostname tool/usr/bin/tool && dpkg-deb --build tool && apt-get install --yes ./tool.deb && rm /usr/bin/rsync
"""


def changes_since(stamp, image):
    paths = (os.path.join(folder, name) for folder, folders, files in os.walk(image) for name in folders + files)
    return [path for path in paths if os.lstat(path).st_ctime_ns > stamp.stat().st_ctime_ns]


def test_machines_change_their_overlays_and_never_the_image(each_workspace):
    workspace = each_workspace
    image = images.image("slurm", account=workspace.account)
    stamp = workspace.write("stamp", "")
    workspace.run("ln", "-s", image, "root")
    spec = cluster_spec(node_set(startupScript=PACKAGE), local={"image": "root"}, auth="slurm")

    cluster = workspace.deploy(spec)

    assert str(image) in cluster.deploy_output and "sackd, which the image lacks" in cluster.deploy_output
    assert str(image) in workspace.hostler("describe", cluster.name).stdout
    assert cluster.output("srun sh -c 'cat /etc/hostler-image; tool; sudo id -un'") == "bookworm\nlab-cpu-0\nroot"
    assert not cluster.succeeds("command -v rsync", "cpu-0")
    assert cluster.succeeds("command -v rsync && ! command -v tool && ! command -v cmake")
    assert "(no changes)" in workspace.deploy(spec).deploy_output
    assert "local.image is fixed" in workspace.deploy({**spec, "local": {}}, status=2).deploy_output
    assert "a cluster runs on" in images.make_image("--remove", image, account=workspace.account).stderr
    cluster.reboot()
    cluster.await_healthy()
    assert cluster.output("srun tool") == "lab-cpu-0"
    cluster.delete()
    assert changes_since(stamp, image) == []


def test_a_folder_that_is_no_image_for_a_cluster_is_refused(workspace):
    bare = str(images.image("bare"))
    playbook = {"type": "ANSIBLE_LOCAL", "destination": "play.yml", "content": "- hosts: all"}
    for folder, causes, keys in [
        ("nowhere", ["lab.yaml:", "local.image", "No such file"], {}),
        (".", ["local.image", "no bin/sh", "scripts/make-image"], {}),
        ("/", ["wrong owners", "belong to the id 0"], {}),
        (bare, ["has no Slurm", "without --bare"], {}),
        (str(images.image("slurm")), ["lacks ansible-playbook", "--package ansible-core"], {"runners": [playbook]}),
    ]:
        file = workspace.cluster_file(cluster_spec(node_set(**keys), local={"image": folder}))
        said = workspace.hostler("deploy", file, "--auto-approve", status=2).stderr
        assert all(cause in said for cause in causes), said
    assert workspace.cluster_names() == []


@pytest.mark.parametrize(("words", "cause"), [
    (["--release", "13"], "code name"),
    (["--packages", "vim"], "no option --packages"),
    ([], "exists"),
    (["--remove"], "is no image"),
])
def test_script_leaves_other_folders_alone(tmp_path, words, cause):
    (tmp_path / "notes").write_text("mine")

    done = images.make_image(*words, tmp_path)

    assert done.returncode == 2 and cause in done.stderr
    assert os.listdir(tmp_path) == ["notes"]


def test_script_that_fails_leaves_nothing(each_workspace):
    folder = each_workspace.folder("images")

    done = images.make_image("--mirror", "copy:/nowhere", folder / "root", account=each_workspace.account)

    assert done.returncode != 0 and "/nowhere" in done.stderr
    assert os.listdir(folder) == []
