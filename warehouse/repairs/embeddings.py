"""Pre-trained embeddings of alarm texts, by which a new wording is read as the alarm it rewords."""

import re

import numpy as np
import pyarrow as pa

from udfs.repairs.advice import Adviser
from warehouse.build import Build
from warehouse.errors import UserError
from warehouse.models import registry
from warehouse.repairs.lexicon import OPPOSITES

MAX_TEXTS = 10_000
_VECTORS = "internal.alarm_vectors"


def update_vectors(build: Build, name: str) -> None:
    """Embed the texts that are new, so that most builds need not load the text model."""
    texts = f"""(SELECT alarm, description FROM alarm_kinds WHERE description IS NOT NULL
                 ORDER BY alarms DESC, alarm LIMIT {MAX_TEXTS})"""
    kept = f"(FROM {_VECTORS} WHERE {build.turn.mark is not None})"
    new = build.fetch(f"FROM {texts} ANTI JOIN {kept} USING (alarm, description) ORDER BY alarm")
    rows = f"FROM {kept} SEMI JOIN {texts} USING (alarm, description)"
    if len(new):
        folder = build.folder.root / name
        vectors = embed(new["description"].to_pylist(), str(folder) if folder.is_dir() else name)
        rows += f" UNION ALL {build.to_sql(new.append_column('vector', pa.array(list(vectors))))}"
    build.write(_VECTORS, rows)


def embed(texts: list[str], name: str) -> np.ndarray:
    """The mean of each text's token states, at length 1."""
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
    except ImportError:
        raise UserError('repairs.embeddings needs: pip install "gridvitals[embeddings]"') from None
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        # The other format of weights is a pickle.
        model = AutoModel.from_pretrained(name, use_safetensors=True)
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f'repairs.embeddings: cannot load "{name}". {reason}') from None
    means = []
    with torch.inference_mode():
        for start in range(0, len(texts), 64):
            words = [text.replace("#", "") for text in texts[start : start + 64]]
            batch = tokenizer(
                words, padding=True, truncation=True, max_length=64, return_tensors="pt"
            )
            states = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            means.append(torch.nn.functional.normalize(states.sum(dim=1)).numpy())
    return np.concatenate(means)


def aliases(build: Build) -> pa.Table | str:
    """`alarm_aliases`, for the serving model."""
    rows = build.query(f"SELECT alarm, description, vector FROM {_VECTORS} ORDER BY alarm")
    serving = registry.incumbent(build, "repair_recommendations")
    if serving is None:
        return "FROM alarm_aliases LIMIT 0"
    names, texts, vectors = map(np.array, zip(*rows, strict=True))
    is_known = np.isin(names, Adviser.from_payload(serving.payload).model.vocabulary)
    new, known, cosines = nearest(
        texts[~is_known], vectors[~is_known], texts[is_known], vectors[is_known]
    )
    return pa.table(
        {
            "alarm": names[~is_known][new],
            "known_alarm": names[is_known][known],
            "similarity": cosines,
        }
    )


def nearest(
    texts: np.ndarray, vectors: np.ndarray, known_texts: np.ndarray, known_vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The texts that reword a known one, that one, and their cosine."""
    if len(known_texts) < 2:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    # Text models differ in how alike they find unrelated texts, so the bar is set against that.
    usual = np.median((known_vectors @ known_vectors.T)[np.triu_indices(len(known_texts), 1)])
    cosines = vectors @ known_vectors.T
    # To a text model, "fan 1 speed low" is all but the same as "fan 2 speed high".
    for pattern in (r"\d+|\b[a-c]\b", *OPPOSITES):
        ours, theirs = (
            np.array([" ".join(sorted(set(re.findall(pattern, t)))) for t in group], str)
            for group in (texts, known_texts)
        )
        cosines[(ours[:, None] != theirs) & (ours[:, None] != "") & (theirs != "")] = -1
    best = cosines.argmax(axis=1)
    cosine = cosines[np.arange(len(best)), best]
    [near] = np.nonzero(cosine >= usual + 0.6 * (1 - usual))
    return near, best[near], cosine[near]
