"""The example alert rules, on made-up series, under the real promtool."""

import subprocess

import pytest
import yaml
from harness.paths import EXAMPLES

RULES = EXAMPLES / "monitoring" / "alerts.yaml"
GPUS = {"hostler_gpus": "8x90", "hostler_gpu_use_ratio": "0.01x90"}
# By alert: series, a value a minute, that must raise it within 90 minutes; and the nearest that never may.
CASES = {
    "HostlerDirectorDown": ({"up": "0x90"}, {"up": "0x2 1x87"}),
    "HostlerClusterDown": ({"hostler_cluster_up": "0x90", "hostler_cluster_changing": "0x90"},
                           {"hostler_cluster_up": "0x90", "hostler_cluster_changing": "1x90"}),
    "HostlerSlurmDown": ({"hostler_slurm_up": "0x90", "hostler_cluster_changing": "0x90"},
                         {"hostler_slurm_up": "0x90", "hostler_cluster_changing": "1x90"}),
    "HostlerNoLoginNode": ({'hostler_nodes node_set="login" state="active"': "0x90"},
                           {'hostler_nodes node_set="gpu" state="active"': "0x90"}),
    "HostlerNodesStayFaulty": ({'hostler_nodes_by_activity activity="faulty"': "1x90"},
                               {'hostler_nodes_by_activity activity="faulty"': "1x20 0x69"}),
    "HostlerManyRepairs": ({f'hostler_repairs_total action="{step}"': "0x40 6x49" for step in ["reboot", "replace"]},
                           {'hostler_repairs_total action="reboot"': "500x40 506x49"}),
    "HostlerProviderRefuses": ({'hostler_provider_errors_total kind="quota"': "0x70 1x19"},
                               {'hostler_provider_errors_total kind="transient"': "0x70 1x19"}),
    "HostlerNoCapacity": ({"hostler_nodes_awaiting_capacity": "2x90"},
                          {"hostler_nodes_awaiting_capacity": "2x20 0x69"}),
    "HostlerGoodputLow": ({"hostler_goodput_ratio": "0.8x90"}, {"hostler_goodput_ratio": "0.95x90"}),
    "HostlerGpusHeldAndIdle": ({**GPUS, "hostler_gpus_allocated": "8x90"}, {**GPUS, "hostler_gpus_allocated": "1x90"}),
    "HostlerBudgetNearlySpent": ({"hostler_budget_spent_ratio": "0.95x90"}, {"hostler_budget_spent_ratio": "0.5x90"}),
}


def promtool(*words):
    __tracebackhide__ = True
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def series(given):
    def selector(name, *labels):
        return name + "{" + ",".join(['job="hostler"', *labels]) + "}"

    return [{"series": selector(*key.split()), "values": values} for key, values in given.items()]


def test_rules_are_sound_and_each_has_a_case():
    promtool("check", "rules", "--lint-fatal", RULES)

    assert [rule["alert"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]] == list(CASES)


@pytest.mark.parametrize("alert", CASES)
def test_alert_fires_alone_for_its_trouble_and_not_short_of_it(alert, tmp_path):
    fired = {"expr": 'group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[90m]))', "eval_time": "90m"}
    expected = [[{"labels": f'{{alertname="{alert}"}}', "value": 1}], []]
    tests = [{"interval": "1m", "input_series": series(given), "promql_expr_test": [fired | {"exp_samples": samples}]}
             for given, samples in zip(CASES[alert], expected)]
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": tests}))

    promtool("test", "rules", tmp_path / "test.yaml")
