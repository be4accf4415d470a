import numpy as np

from scrubline.store.database import text_key
from scrubline.store.text_index import MOST_LOGGED, TextIndex, VectorIndex


def test_an_index_embeds_each_text_once_and_is_rebuilt_when_damaged(tmp_path):
    asked = []

    def on_a_circle(texts):
        asked.extend(texts)
        angles = np.array([int(text) / 1000 for text in texts])
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    path, texts = tmp_path / "index.hnsw", [str(number) for number in range(0, 3000, 2)]
    index = TextIndex(path, 2, on_a_circle)
    index.add(texts)
    index.save()
    index = TextIndex(path, 2, on_a_circle)
    assert index.nearest(index.vectors(["500"])[0], 1) == [text_key("500")]
    assert asked == texts

    path.write_bytes(path.read_bytes()[:5000])
    assert np.allclose(TextIndex(path, 2, on_a_circle).vectors(["0"]), [[1, 0]])
    assert asked == [*texts, "0"]


def test_only_the_allowed_keys_are_found(tmp_path):
    angles = np.arange(3000) / 1000
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    index = VectorIndex(tmp_path / "index.hnsw", 2)
    index.put(range(3000), vectors)
    assert index.nearest(vectors[0], 3, {2000, 900, 5000}) == [900, 2000]
    assert index.nearest(vectors[0], 2, set(range(500, 3000))) == [500, 501]
    assert index.nearest(vectors[0], 2, set()) == []


def test_new_vectors_are_only_appended_and_survive_a_kill_and_a_torn_write(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(MOST_LOGGED + 10, 4)).astype(np.float32)
    path, log = tmp_path / "index.hnsw", tmp_path / "index.log"
    index = VectorIndex(path, 4)
    index.put(range(5), vectors[:5])
    index.save()
    whole = path.read_bytes()
    index.put(range(5, 9), vectors[5:9])
    index.save()
    assert path.read_bytes() == whole
    assert np.array_equal(VectorIndex(path, 4).get(range(9)), vectors[:9])

    log.write_bytes(log.read_bytes()[:-40] + b"ruined" * 6)
    index = VectorIndex(path, 4)
    assert index.keys == set(range(7))
    index.put(range(7, len(vectors)), vectors[7:])
    index = VectorIndex(path, 4)
    index.save()
    assert not log.exists()
    assert np.array_equal(VectorIndex(path, 4).get(range(len(vectors))), vectors)
