"""Fits a fare to the length of a trip."""
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

SCHEMA = "city string, model binary"
CURRENCIES = json.loads((Path(__file__).parent / "currencies.json").read_text())


@dataclass
class Model:
    base: float
    per_km: float
    currency: str

    def describe(self, km: float) -> str:
        return f"{self.base + self.per_km * km:.2f} {self.currency} for {km} km"


def train(trips: pd.DataFrame) -> pd.DataFrame:
    """Returns the model as a row, so that Spark saves it, on any file system."""
    city = trips.city.iloc[0]
    print(f"{city}: training on {len(trips)} trips")
    per_km, base = np.polyfit(trips.km, trips.fare, 1)
    model = Model(base, per_km, CURRENCIES[city])
    return pd.DataFrame({"city": [city], "model": [pickle.dumps(model)]})
