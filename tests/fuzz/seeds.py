"""Writes the fuzzers' first inputs into FOLDER/readers, FOLDER/model and FOLDER/request."""

import gzip
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = b"a,b,y\n1,u,0\n2,v,1\n3,u,1\n4,v,0\n5,u,1\n6,v,0\n"
LIBSVM = b"0 1:1 2:2 # c\n1 1:3\n1 2:0.5\n0 1:-1 2:1e3\n"
BED = b"\x6c\x1b\x01\x2b\xe4"
BIM = b"1 u 0 10 A G\n1 v 0 20 T C\n"
FAM = b"f p 0 0 1 1\nf q 0 0 2 2\ng r 0 0 1 2\ng s 0 0 1 1\n"


def npy(kind: str, shape: str, data: bytes) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


NPY = npy("<f8", "(4, 2)", struct.pack("<8d", 1, 0, 2, 1, 3, 0, 4, 5))
FILES = [
    TABLE, LIBSVM, NPY, gzip.compress(TABLE), npy(">i2", "(2,)", b"\0\1\0\2"),
    npy("<U1", "(2,)", "ab".encode("utf-32-le")), b"1 qid:1 0:1\n2 qid:2 3:1\n",
    b'\xef\xbb\xbfTitle\r\n\r\nsep=;\r\na;"b ""c""";y\r\n1,5;"x\ny";NA\r\n1.234,5;\xc3\xa9;2%\r\n',
    b"1\t2\t3\n4\t\t6\n# note\nTotal\t5\t9\n", b'  a   b\n"1" 1 2\n"2" 3 4\n',
    b"%%MatrixMarket matrix coordinate real symmetric\n% c\n2 2 2\n1 1 1\n2 1 2\n",
    b"%%MatrixMarket matrix array real general\n2 1\n1\n2\n",
    b"====".join([BED, BIM, FAM]), b"====".join([BED, BIM, FAM, b"FID IID y\nf p 1\nf q -9\n"]),
    b"====".join([NPY, b"", b"", b"y\n0\n1\n1\n0\n"])]

SOLVES = [
    "lasso t.csv --target y --lambda 0.2,0.1 --cv 2", "ridge s.svm --lambda 0.1",
    "logistic t.csv --target y --penalty l2 --lambda 0.2,0.1 --missing impute",
    "multinomial t.csv --target y --penalty l1 --lambda 0.1", "lad d.npy --y y.csv",
    "ridge g.bed --lambda 0.2,0.1", "svm t.csv --target y --C 1,2", "svm s.svm --kernel rbf",
    "svm t.csv --target a --kernel poly --standardize", "rank s.svm", "robust-pca d.npy",
    "dictionary d.npy --atoms 3",
    "complete t.csv --rows a --columns b --values y --lambda 0.1", "complete d.npy --epsilon 0.5",
    "low-rank d.npy --y y.csv --shape 2,1 --lambda 1", "graphical-lasso d.npy --lambda 0.2,0.1",
    "denoise d.npy --lambda 0.5", "deblur d.npy --blur gaussian:0.5 --lambda 0.5",
    "assimilate o.csv --model lorenz96 --background y.csv"]

SPECS = [
    "problem: 'lasso' linear {path: 3 unpenalized: 'a' lower: -1} tuning {cv: 2 cv_group: 'b'}",
    "problem: 'logistic' data {class_weight: '0=2' positive: '1' missing: 'impute' weights: 'a'}",
    "problem: 'multinomial' linear {penalty: 'mcp' lambda: [1, 2]} tuning {cv_folds: 'b'}",
    "problem: 'quantile' data {ignore: 'b' categorical: 'a' missing: 'drop'} linear {tau: 0.2}",
    "problem: 'poisson' data {target: 'y'} solver {algorithm: 'newton' tol: 1 threads: 2}",
    "problem: 'basis-pursuit' recovery {epsilon: 1}",
    "problem: 'svm' svm {kernel: 'poly' c: [1, 2] standardize: true} tuning {cv: 2}",
    "problem: 'rank' data {query: 'b'}", "problem: 'robust-pca'",
    "problem: 'dictionary' method {epochs: 2}",
    "problem: 'complete' data {rows: 'a' columns: 'b' values: 'y'} matrix {rank: 1}",
    "problem: 'low-rank' linear {lambda: 1} matrix {shape: [2, 1]}",
    "problem: 'graphical-lasso' data {missing: 'drop' ignore: 'b'}",
    "problem: 'deblur' imaging {blur: 'k'}",
    "problem: 'assimilate' assimilation {model: 'lorenz96' background: 'b'}"]
COLUMNS = """columns {name: 'a' numbers: [1, 2, 3, 4]} columns {name: 'b' text: ['u','u','v','v']}
             columns {name: 'y' numbers: [0, 1, 1, 0]} response: 'y'
             arrays {name: 'blur' shape: [1, 1] values: 1}
             arrays {name: 'background' shape: [4, 1] values: [1, 2, 3, 4]}"""
INLINE = ["", "dense {columns: 2 values: [1, 0, 2, nan, 3, 0, 4, 5]}",
          "sparse {columns: 3 row_starts: [0, 1, 1, 3, 3] indices: [0, 1, 2] values: [1, 2, 3]}"]
CHUNKS = [("genotypes {columns: 1} markers: 'u' alleles: 'A/G'", b"\x2b"),
          ("dense {columns: 1 precision: PRECISION_FLOAT32}", struct.pack("<4f", 1, 2, 3, 5)),
          ("sparse {columns: 2 entries: 1}", struct.pack("<5qid", 0, 1, 1, 1, 1, 1, 2))]


def escaped(data: bytes) -> str:
    return "'" + "".join(f"\\{byte:03o}" for byte in data) + "'"


def models() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {"t.csv": TABLE, "s.svm": LIBSVM, "d.npy": NPY, "y.csv": b"0\n1\n1\n0\n",
                           "g.bed": BED, "g.bim": BIM, "g.fam": FAM,
                           "o.csv": b"step,index,value\n1,0,1\n2,3,0\n"}.items():
            Path(folder, name).write_bytes(data)
        for number, solve in enumerate(SOLVES):
            subprocess.run([ROOT / "build/bin/nadir", "solve", *solve.split(), "--server", "",
                            "--quiet", "-o", f"{number}.nadir"],
                           cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return [path.read_bytes() for path in sorted(Path(folder).glob("*.nadir"))]


def requests(warm_start: bytes) -> list[bytes]:
    texts = [f"submit {{spec {{{spec}}} data {{{matrix} {COLUMNS}}}}}"
             for spec in SPECS for matrix in INLINE]
    texts.append(f"submit {{spec {{problem: 'lasso'}} key: 'k' data {{{COLUMNS}}} "
                 f"warm_start: {escaped(warm_start)}}}")
    texts += [f"submit {{spec {{problem: 'logistic'}}}} chunk {{schema {{rows: 4 {matrix} "
              "columns {name: 'y' text_levels: 2} levels: ['u', 'v'] response: 'y'} "
              f"data: {escaped(data + struct.pack('<4i', 0, 1, 1, 0))}}}"
              for matrix, data in CHUNKS]
    encode = ["protoc", f"-I{ROOT}/proto", "--encode=nadir.v1.UploadAndSubmitJobRequest",
              "nadir/v1/service.proto"]
    return [subprocess.check_output(encode, input=text.encode()) for text in texts]


def main() -> None:
    saved = models()
    pictures = [path.read_bytes() for path in sorted(ROOT.glob("tests/client/io/images/*"))]
    seeds = {"readers": [b"\0" + file for file in FILES + pictures], "model": saved,
             "request": requests(saved[0])}
    for target, inputs in seeds.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
