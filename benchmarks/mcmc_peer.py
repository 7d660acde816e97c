"""The same model in PyMC. For each line of eight successes and eight trials, it prints the seconds for 4,000 draws."""

import sys
import time

import numpy as np
import nutpie
import pymc as pm

with pm.Model() as model:
    successes, trials = pm.Data("successes", np.ones(8, int)), pm.Data("trials", np.full(8, 4))
    # Nearer to no spread, rounding ruins PyMC's beta-binomial density, and a chain that strays there takes seconds.
    mean, spread = pm.Uniform("mean"), pm.Uniform("spread", 1e-4, 1)
    size = spread**-2 - 1
    pm.BetaBinomial("arms", n=trials, alpha=mean * size, beta=(1 - mean) * size, observed=successes)
compiled = nutpie.compile_pymc_model(model)

for seed, line in enumerate(sys.stdin):
    numbers = np.array(line.split(), successes.dtype)
    start = time.perf_counter()
    fitted = compiled.with_data(successes=numbers[:8], trials=numbers[8:])
    nutpie.sample(fitted, draws=1000, chains=4, seed=seed, save_warmup=False, progress_bar=False)
    print(time.perf_counter() - start, flush=True)
