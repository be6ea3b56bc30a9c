"""Reading `deploy/`: what each of its files would run, as boxes on this machine's free ports."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from string import Template

import httpx
import yaml

from support.boxes import Box
from support.manual import ROOT, blocks
from support.nginx import HOST
from support.programs import require
from support.services import reserve_port

DEPLOY = ROOT / "deploy"
PATH = "/usr/bin:/bin"


@dataclass
class Site:
    """What an operator supplies."""

    folder: Path
    etc: Path
    model: dict[str, str]
    postgres_port: int | None

    def __post_init__(self):
        self._held = {}
        self.public_url = f"https://{HOST}:{self.port('nginx')}"

    def port(self, name):
        if name not in self._held:
            self._held[name] = reserve_port()
        return self._held[name].getsockname()[1]

    def directory(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def close(self):
        for holder in self._held.values():
            holder.close()


@dataclass
class Service:
    box: Box
    port: int
    grace_seconds: int
    probes: list
    """Functions that say whether each of its probes passes."""


def instructions():
    """The Dockerfile's instructions, as (name, arguments), in a list for each stage."""
    text = re.sub(r"^#.*|\\\n", "", (DEPLOY / "Dockerfile").read_text(), flags=re.MULTILINE)
    stages = []
    for name, arguments in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if name == "FROM":
            stages.append([])
        stages[-1].append((name, arguments))
    return stages


def compose_config(folder, *files, **variables):
    """What Compose itself makes of the files, given the `.env` that the docs write."""
    (folder / "deploy").mkdir(exist_ok=True)
    script = blocks("deployment.md", "Compose")[0]
    subprocess.run(["sh", "-ec", script], cwd=folder, env={"PATH": PATH}, check=True)
    with (folder / "deploy" / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in variables.items())
    options = ["--env-file", folder / "deploy" / ".env"]
    for path in (DEPLOY / "compose.yaml", *files):
        options += ["--file", path]
    command = [*_compose(), *options, "config"]
    done = subprocess.run(command, env={"PATH": PATH}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return yaml.safe_load(done.stdout)


def manifests():
    folder = DEPLOY / "kubernetes"
    names = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    return [folder / name for name in names]


def compose(site):
    """With the agent that the docs add."""
    override = site.folder / "compose.override.yaml"
    override.write_text(blocks("deployment.md", "Beside Compose")[0])
    config = compose_config(
        site.folder, override, DEPUTIZE_PUBLIC_URL=site.public_url, **site.model
    )
    health = json.loads(dict(instructions()[-1])["HEALTHCHECK"].partition(" CMD ")[2])
    services = {}
    for name, service in config["services"].items():
        if service["image"] != "deputize":
            continue
        box = _container(site, name, service["command"], service["environment"])
        box.writable |= {each.split(":")[0]: None for each in service.get("tmpfs", [])}
        if not service.get("read_only"):
            box.writable["/tmp"] = None
        for volume in service.get("volumes", []):
            short = isinstance(volume, str)
            source, target = (
                volume.split(":")[:2] if short else (volume["source"], volume["target"])
            )
            if source in config["volumes"]:
                box.writable[target] = site.directory(source)
            else:
                box.readable[target] = Path(source)
        grace = int(service.get("stop_grace_period", "10s").removesuffix("s"))
        probes = [lambda box=box: box.run(*health).returncode == 0]
        services[name] = Service(box, site.port(name), grace, probes)
    return services


def kubernetes(site):
    """With the Secrets and the documents that the docs create."""
    found = [each for path in manifests() for each in yaml.safe_load_all(path.read_text())]
    kinds = {(each["kind"], each["metadata"]["name"]): each for each in found}
    secrets = _secrets()
    secrets["deputize-model"] |= site.model
    services = {}
    for name in [name for kind, name in kinds if kind == "Deployment"]:
        template = kinds["Deployment", name]["spec"]["template"]
        pod, [container] = template["spec"], template["spec"]["containers"]
        [listening], front = container["ports"], kinds["Service", name]["spec"]
        assert front["selector"].items() <= template["metadata"]["labels"].items()
        assert [(each["port"], each["targetPort"]) for each in front["ports"]] == [
            (listening["containerPort"], listening["name"])
        ]
        assert listening["containerPort"] == _image_port()

        env = {}
        for source in container["envFrom"]:
            if "secretRef" in source:
                env |= secrets[source["secretRef"]["name"]]
            else:
                env |= kinds["ConfigMap", source["configMapRef"]["name"]]["data"]
        env |= {each["name"]: each["value"] for each in container["env"]}
        box = _container(site, name, container["args"], env)
        volumes = {each["name"]: each for each in pod["volumes"]}
        for mount in container["volumeMounts"]:
            if "emptyDir" in volumes[mount["name"]]:
                box.writable[mount["mountPath"]] = site.directory(f"{name}-{mount['name']}")
            else:
                box.readable[mount["mountPath"]] = _config_map(site.directory("documents"))
        paths = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in _PROBES]
        probes = [answers(site.port(name), path) for path in paths]
        pause = container["lifecycle"]["preStop"]["sleep"]["seconds"]
        grace = pod["terminationGracePeriodSeconds"] - pause
        services[name] = Service(box, site.port(name), grace, probes)
    return services


def systemd(site):
    names = re.findall(r"deputize@(\w+)", (DEPLOY / "systemd" / "deputize.target").read_text())
    etc = site.directory("etc-deputize")
    for path in (DEPLOY / "systemd" / "etc").iterdir():
        text = path.read_text().replace(f"https://{HOST}", site.public_url)
        (etc / path.name).write_text(local_ports(site, text))
    (etc / "model.env").write_text("".join(f"{k}={v}\n" for k, v in site.model.items()))
    services = {name: unit(site, "deputize@.service", name) for name in names}
    services["worker"].box.env["DEPUTIZE_DOCS"] = str(ROOT / "examples" / "docs")
    return services


def local_ports(site, text):
    return re.sub(r"\b8[04]0\d\b", lambda port: str(site.port(port[0])), text)


def unit(site, template, instance):
    text = (DEPLOY / "systemd" / template).read_text().replace("%i", instance)
    lines = re.findall(r"^(\w+)=(.*)", text, re.MULTILINE)
    options, etc = dict(lines), site.directory("etc-deputize")
    env = {"PATH": PATH, "HOME": "/"}
    for name, value in lines:
        if name == "Environment":
            env |= dict(each.split("=", 1) for each in value.split())
        elif name == "EnvironmentFile":
            file = etc / Path(value.removeprefix("-")).relative_to("/etc/deputize")
            env |= dict(each.split("=", 1) for each in file.read_text().splitlines())
    command = Template(options["ExecStart"]).substitute(env).split()
    box = Box(command, env, options["WorkingDirectory"], site.etc)
    box.readable = {"/etc/deputize": etc, "/srv": site.directory("srv")}
    box.writable = {
        "/tmp": None,
        f"/var/lib/{options['StateDirectory']}": site.directory(options["StateDirectory"]),
        f"/var/cache/{options['CacheDirectory']}": None,
    }
    port = int(env.get("DEPUTIZE_PORT") or command[command.index("--port") + 1])
    return Service(box, port, int(options["TimeoutStopSec"]), [answers(port, "/readyz")])


_PROBES = ("startup", "liveness", "readiness")


def _compose():
    docker = shutil.which("docker")
    if (
        docker
        and not subprocess.run([docker, "compose", "version"], capture_output=True).returncode
    ):
        return [docker, "compose"]
    return [require("docker-compose")]


def _image_env():
    pairs = shlex.split(dict(instructions()[-1])["ENV"].replace("$PATH", PATH))
    return dict(each.split("=", 1) for each in pairs)


def _image_port():
    return int(_image_env()["DEPUTIZE_PORT"])


def _container(site, name, arguments, variables):
    """Containers all listen on one port. Here each has its own, and keeps its host name."""

    def moved(address):
        return f"{address[1]}:{site.port(name if address[1] == 'localhost' else address[1])}"

    env = {}
    for key, value in (_image_env() | variables).items():
        value = re.sub(rf"(\w+):{_image_port()}\b", moved, value)
        value = value.replace(":5432/", f":{site.postgres_port}/")
        env[key] = site.public_url if value == f"https://{HOST}" else value
    env["DEPUTIZE_PORT"] = str(site.port(name))
    image = dict(instructions()[-1])
    return Box([*json.loads(image["ENTRYPOINT"]), *arguments], env, image["WORKDIR"], site.etc)


def _secrets():
    script = blocks("deployment.md", "Kubernetes")[0].replace("\\\n", "")
    secrets = {}
    for name, options in re.findall(r"create secret generic (\S+) (.*)", script):
        words = subprocess.check_output(
            ["sh", "-c", f"printf '%s\n' {options}"], env={"PATH": PATH}
        )
        secrets[name] = dict(
            re.findall(r"^--from-literal=(\w+)=(.*)", words.decode(), re.MULTILINE)
        )
    return secrets


def _config_map(folder):
    """The kubelet mounts each file as a link into a hidden folder."""
    shutil.copytree(ROOT / "examples" / "docs", folder / "..2026_01_01")
    (folder / "..data").symlink_to("..2026_01_01")
    for path in (folder / "..data").iterdir():
        (folder / path.name).symlink_to(f"..data/{path.name}")
    return folder


def answers(port, path):
    def passes():
        try:
            # The kubelet names the pod by its address.
            headers = {"Host": f"10.1.2.3:{port}"}
            url = f"http://127.0.0.1:{port}{path}"
            return httpx.get(url, headers=headers, trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    return passes
