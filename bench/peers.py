"""ProMP fits on the peers. As a script it is what a user would write: peers.py PEER FOLDER OUTPUT."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
BASES = 30


def fit_mp_pytorch(demos: Array) -> tuple[Any, Any, Any]:
    """The model, and the mean and covariance of its weights."""
    import torch
    from mp_pytorch.mp import MPFactory

    shape = {"num_basis": BASES, "basis_bandwidth_factor": 1, "num_basis_outside": 2}
    model = MPFactory.init_mp("promp", shape, num_dof=demos.shape[2], tau=1.0)
    times = torch.linspace(0, 1, demos.shape[1]).expand(len(demos), -1)
    weights = model.learn_mp_params_from_trajs(times, torch.as_tensor(demos, dtype=torch.float32), reg=1e-4)["params"]
    return model, weights.mean(dim=0), torch.cov(weights.T)


def fit_movement_primitives(demos: Array) -> Any:
    from movement_primitives.promp import ProMP

    model = ProMP(demos.shape[2], BASES)
    model.imitate(np.tile(np.linspace(0, 1, demos.shape[1]), (len(demos), 1)), demos)
    return model


def main(peer: str, folder: str, output: str) -> None:
    demos = np.stack(
        [np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)[:, 1:] for path in sorted(Path(folder).iterdir())]
    )
    if peer == "MP_PyTorch":
        _, mean, covariance = fit_mp_pytorch(demos)
    else:
        model = fit_movement_primitives(demos)
        mean, covariance = model.weight_mean, model.weight_cov
    np.savez(output, mean=mean, covariance=covariance)


if __name__ == "__main__":
    main(*sys.argv[1:])
