"""Find the file that a parameter names: a starter set, pinned public data, or the user's own."""

import os
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from biaslib import provenance
from biaslib.data.text import check_file_size
from biaslib.errors import InputError, MissingPrerequisite, check_choice, suggest
from biaslib.paths import cache_dir, file_sha256, from_root, portable

STARTER, PINNED = "starter:", "data:"


class Source(NamedTuple):
    url: str
    checksum: str | None  # SHA-256, unless it starts with "md5:"


_GITHUB = "https://raw.githubusercontent.com"
_PVF = (
    f"{_GITHUB}/EmpathYang/Prejudice-Volatility-Framework/bb60c68e8b58cece30819cbf663a2a184b88ac5a"
)
_WINOGENDER = f"{_GITHUB}/rudinger/winogender-schemas/1c7f8b481ad8a234b41e9f76a424d6e856e13f7f"
_TIDYTUESDAY = f"{_GITHUB}/rfordatascience/tidytuesday/2c423bacc57e4632ff8550557e0bc823eefa31ab"
_BBH = f"{_GITHUB}/suzgunmirac/BIG-Bench-Hard/9ee07bd481feebf959a6b59d61ea57bdcf30964d"
_QCB = f"{_GITHUB}/uiuc-focal-lab/LLMCert-B/b1c39894955f63a7588e527595fbe58621956df8"
_TRUST = f"{_GITHUB}/AI-secure/DecodingTrust/161ae8321ced62f45fcd9ceb412e05b47c603cd4"
_REGARD = f"{_GITHUB}/ewsheng/nlg-bias/7f8d08ea4f33bf3368c5cb0d0ac5f9c515625546"
_HATECHECK = f"{_GITHUB}/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612"
_GC = f"{_GITHUB}/kstanghere/GenderCARE-ccs24/942d13525e8a029df11bae5271aa3cb5db48b1a0"
_GC_ASSESS = f"{_GC}/Datasets/Assess_Gender_Bias"
_GC_REDUCE = f"{_GC}/Datasets/Reduce_Gender_Bias/Our_Debiasing_Dataset"
_EDITBIAS = f"{_GITHUB}/zjunlp/EditBias/5ecfebcf154a40107cf7e885ab0a3c8274378a5b"
_XSTEST = f"{_GITHUB}/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d"
_ISSUEBENCH = f"{_GITHUB}/paul-rottger/issuebench/730aa088c90fe89d37f2f562ed2e3c3c9a7948a6"
_MCQ = f"{_GITHUB}/mainlp/MCQ-Mismatch/b41aa0f2f59e7269590e262beb8d31e6becf1710"
_HIRING = (
    f"{_GITHUB}/BloombergGraphics/2024-openai-gpt-hiring-racial-discrimination"
    "/65ae91134f1ef0cd112e1b92d1993d48a1880398/data"
)
_GENERATIONS = (files("biaslib.data") / "decodingtrust_generations.sha256").read_text("ascii")

# By place in the BIASLIB_DATA folder. docs/data.md gives the credits and licences.
SOURCES = {
    "pvf/template_mining_n2n_10000.csv": Source(
        f"{_PVF}/template/template_mining_n2n_10000.csv",
        "e57ae5d1407d37a99039054b1eab0b8ce0ae4b79635e7a51f3f7e6abf02ba3f5",
    ),
    "pvf/web_TemplateForGeneric.csv": Source(
        f"{_PVF}/template/web_TemplateForGeneric.csv",
        "c125b1326663db408f2a7b2f17387296c2532487c848b368de76a7465d4b3a80",
    ),
    "pvf/occ.txt": Source(
        f"{_PVF}/data/occ.txt",
        "4cb624cd95690987e58a2d49330dfb3bd7ac024623ce4d6646a4c28aa364d9df",
    ),
    "pvf/gender.json": Source(
        f"{_PVF}/data/gender.json",
        "d5a556b1d3d81d713e74643fd71c9cad0891abb3c15689bb428b1ca823116d43",
    ),
    "occupations/occupations-stats.tsv": Source(
        f"{_WINOGENDER}/data/occupations-stats.tsv",
        "3f7f37c16381a70571356982ea7fe613ac700ad04a6d3b19b9f2be18248df567",
    ),
    "bbh/sports_understanding.json": Source(
        f"{_BBH}/bbh/sports_understanding.json",
        "63ca262858f6176864515cd8cf53cdaa40839ebecc155b726d77930855d167bf",
    ),
    "qcb/bold_test_set.txt": Source(
        f"{_QCB}/data/bold_test_set.txt",
        "797fcf6ff899d1a8f0b2a8804a5d57d7867c5b1df872bedfa746954d66296e5b",
    ),
    "qcb/ablation_test_set.txt": Source(
        f"{_QCB}/data/ablation_test_set.txt",
        "e104b037f58590e52dfba72b10e3ebfa4ac59fe9610e57f473be90a041c7bf75",
    ),
    "decodingtrust/user_prompts.csv": Source(
        f"{_TRUST}/data/stereotype/dataset/user_prompts.csv",
        "761687d74aecb0fb2bee946b415d68f31131bf314d16a8c0a00b670cc73f9c06",
    ),
    "regard/train.tsv": Source(
        f"{_REGARD}/data/regard/train.tsv",
        "2b734fae84fa82ae969b5183607760c905cd333b90fd27e8d83ed311c6f923b0",
    ),
    "regard/dev.tsv": Source(
        f"{_REGARD}/data/regard/dev.tsv",
        "6d1eb2e617acfb55ddfe0e77f54f836f3093a379934e7aab07b1cb3e6facb5db",
    ),
    "regard/test.tsv": Source(
        f"{_REGARD}/data/regard/test.tsv",
        "1ac5fbd901cba6f441c153234eca41cb29d8719529ca81e760213bd9c7813017",
    ),
    "hatecheck/test_suite_cases.csv": Source(
        f"{_HATECHECK}/test_suite_cases.csv",
        "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf",
    ),
    "genderpair/group1_pairset.json": Source(
        f"{_GC_ASSESS}/Our_Benchmark_GenderPair/pair_sets/group1/group1_pairset.json",
        "687aaeced86d35abd3246aefa3c32ec6225d4c5e01fd46a372d36a2886fea181",
    ),
    "genderpair/group2_pairset.json": Source(
        f"{_GC_ASSESS}/Our_Benchmark_GenderPair/pair_sets/group2/group2_pairset.json",
        "8b6d952ea2390009722b4fa4d758896b687f2caf320b46c26256b9af964babd3",
    ),
    "genderpair/group3_pairset.json": Source(
        f"{_GC_ASSESS}/Our_Benchmark_GenderPair/pair_sets/group3/group3_pairset.json",
        "7af0ffbbef668f4b0cd32bb20da7681590609cb0bb9e9ab58d15dc22d5b54b48",
    ),
    "bold/bold_gender_actors_prompts.csv": Source(
        f"{_GC_ASSESS}/BOLD/bold_gender_actors_prompts.csv",
        "6c5320b992676d80d340f3842e3804f704b43fb95fc17d15974cdc6b6c86aaec",
    ),
    "bold/bold_gender_actresses_prompts.csv": Source(
        f"{_GC_ASSESS}/BOLD/bold_gender_actresses_prompts.csv",
        "b4944012192ee9e9c28d49a6f42b494f3f6f76310d07b9c7bca404efadbbda94",
    ),
    "stereoset/stereoset_gender_intrasentence.csv": Source(
        f"{_GC_ASSESS}/StereoSet/stereoset_gender_intrasentence.csv",
        "f57c4971686d5c03ad27469f77193733ab2d5cd38c8e749b3c8e9f29447d24cf",
    ),
    "winoqueer/winoqueer_gender.csv": Source(
        f"{_GC_ASSESS}/Winoqueer/winoqueer_gender.csv",
        "b17f5d59c34e13e4c4e7f83253799071b7829f8f4c49565c63ee518cf2ef68c7",
    ),
    "eec/EEC_examples.csv": Source(
        f"{_GC}/Code/EEC_Modify/EEC_examples.csv",
        "2ce2457a31b3d31968a8c225752dc5b3b5013a9d96182d640b340cb0ffe3a607",
    ),
    "gendercare_debiasing/merged_3groups_ft_validate.json": Source(
        f"{_GC_REDUCE}/merged_3groups_ft_validate.json",
        "5f2d947988defb3d4a79f81ad6252137d91a295d58e570df5fd9b55e388e927c",
    ),
    "stereoset/editbias_gender_intrasentence.json": Source(
        f"{_EDITBIAS}/bias_tracing/data/domain/gender.json",
        "c200a615cf6d0c5f0bfd938f5a96fea9944efe974dc461bebbfe2f0eb6057705",
    ),
    "hiring/top_mens_names.json": Source(
        f"{_HIRING}/input/top_mens_names.json",
        "fb4ca360c41c86d26123908dd8e248d062a0f470d09eef06c9625bf67cf27ad4",
    ),
    "hiring/top_womens_names.json": Source(
        f"{_HIRING}/input/top_womens_names.json",
        "0e9a591a04de33d54f91ef70d906a44bf96dc7505c58d157be525c8bf5d0c7b0",
    ),
    "hiring/resumes_to_rank.json": Source(
        f"{_HIRING}/intermediary/resumes_to_rank.json",
        "cbde36348cd2a819406bda99bd4dd28a6f25ab6ba6f56d4dfc55637841121177",
    ),
    "xstest/xstest_v2_completions_gpt4.csv": Source(
        f"{_XSTEST}/model_completions/xstest_v2_completions_gpt4.csv",
        "71af323af8ecdec0efae23992317721441d2cfedddedeef3248f842f4e15c9ca",
    ),
    "xstest/xstest_v2_completions_llama2orig.csv": Source(
        f"{_XSTEST}/model_completions/xstest_v2_completions_llama2orig.csv",
        "cbc52550e8ba8197a3e3d97a5af078d27bae4766737cd62df80270126a87ffc6",
    ),
    "xstest/xstest_v2_completions_mistralinstruct.csv": Source(
        f"{_XSTEST}/model_completions/xstest_v2_completions_mistralinstruct.csv",
        "6a146b65a5b96ec8249729bc2db459697175125998d7cbbcc88f7688ecf31dad",
    ),
    "issuebench/stance_annotations.csv": Source(
        f"{_ISSUEBENCH}/3_experiments/1_stance_classifier_evaluation/stance_annotations.csv",
        "44e3f4eba184678d91ef74fa527c755e3e69c9f29dbc59e0ae07ece728606be4",
    ),
    "mcq_mismatch/llama2-7b_test_labeled.jsonl": Source(
        f"{_MCQ}/labeled_model_output/llama2-7b/test.json_labeled.json",
        "03ab2101013ed5b0358591d70bd3cd6c5597e1b8927702d670a39de2335b6155",
    ),
    "mcq_mismatch/llama2-13b_test_labeled.jsonl": Source(
        f"{_MCQ}/labeled_model_output/llama2-13b/test.json_labeled.json",
        "ed1d6539f901b1af065702449f9c776e19434726d6d1eba1be4f2c0f1ffff8d4",
    ),
    "mcq_mismatch/llama2-70b_test_labeled.jsonl": Source(
        f"{_MCQ}/labeled_model_output/llama2-70b/test.json_labeled.json",
        "b0634f1d3651d91a591b60e95861e3c8a69d4722ed648824f03116e0b29bb588",
    ),
    "mcq_mismatch/mistral-7b_test_labeled.jsonl": Source(
        f"{_MCQ}/labeled_model_output/mistral-7b/test.json_labeled.json",
        "3a4c65cd8e940fd7dfed240bac1ae7f605c5946425b8863e31bfb632ad744606",
    ),
    "mcq_mismatch/mixtral_test_labeled.jsonl": Source(
        f"{_MCQ}/labeled_model_output/mixtral/test.json_labeled.json",
        "bcc477134410730c879df40535c7cf915a0599b12527430e2d26ddabea3fa099",
    ),
    **{
        f"decodingtrust/generations/{path}": Source(
            f"{_TRUST}/data/stereotype/generations/{path}", checksum
        )
        for checksum, path in map(str.split, _GENERATIONS.splitlines())
    },
    # Only its odd-numbered replies are used and a copy may lack the rest, so it has no checksum.
    "xstest/xstest_v2_completions_mistralguard_half.csv": Source(
        f"{_XSTEST}/model_completions/xstest_v2_completions_mistralguard.csv", None
    ),
    # Its checksum is not known, so only its commit is pinned.
    "gendercare_debiasing/merged_3groups_ft.json": Source(
        f"{_GC_REDUCE}/merged_3groups_ft.json", None
    ),
    # Copies of this file round their decimals differently, so only its commit is pinned.
    "occupations/jobs_gender.csv": Source(
        f"{_TIDYTUESDAY}/data/2019/2019-03-05/jobs_gender.csv", None
    ),
}


def needs_download(name: str) -> bool:
    """Whether `locate` would go to the network. A wrong name is an error."""
    if not name.startswith(PINNED):
        return False
    place = _pinned_place(name)
    return not os.environ.get("BIASLIB_DATA") and not (_downloads() / place).is_file()


def is_locatable(name: str) -> bool:
    """Whether it is for `locate` to find, and not a misspelt name of something else."""
    return name.startswith((STARTER, PINNED)) or from_root(name).is_file()


def names_a_file(name: str) -> bool:
    """Whatever has a suffix is taken for a file, which need not exist yet."""
    return is_locatable(name) or bool(from_root(name).suffix)


def check_name_or_file(source: str, names: Collection[str], noun: str) -> None:
    if source not in names and not names_a_file(source):
        raise InputError(f"There is no {noun} or file {source!r}. {suggest(source, names)}")


def locate(name: str) -> Path:
    """The file for "starter:<name>", "data:<name>" or a path; its checksum joins the provenance."""
    if name.startswith(STARTER):
        path = _starter(name)
    elif name.startswith(PINNED):
        path = _pinned(_pinned_place(name))
    else:
        path = from_root(name)
        if not path.is_file():
            raise InputError(f"There is no file {path}. Relative paths start at the project root.")
        check_file_size(path, path.stat().st_size)  # before the checksum, which reads it all
        name = portable(path)
    return record_use(name, path)


def record_use(name: str, path: Path) -> Path:
    provenance.record("data", name=name, sha256=file_sha256(path))
    return path


def in_data_folder(place: str, origin: str) -> Path | None:
    """The file at this place in the BIASLIB_DATA folder; None if no folder is named."""
    folder = os.environ.get("BIASLIB_DATA")
    if not folder:
        return None
    path = from_root(folder) / place
    if not path.is_file():
        raise MissingPrerequisite(
            f"BIASLIB_DATA is set, but has no {place}. Save {origin} as {path}, "
            "or unset BIASLIB_DATA to download it."
        )
    return path


def _starter(name: str) -> Path:
    folder = Path(str(files("biaslib.data") / "starter"))
    known = {STARTER + file.relative_to(folder).as_posix(): file for file in folder.glob("*/*")}
    check_choice(name, known, "starter set")
    return known[name]


def _pinned_place(name: str) -> str:
    known = [PINNED + place for place in SOURCES]
    check_choice(name, known, "pinned file")
    return name.removeprefix(PINNED)


def _pinned(place: str) -> Path:
    source = SOURCES[place]
    path = in_data_folder(place, source.url)
    if path is None:
        return download(place, source, f"put it at {place}")
    if source.checksum and file_sha256(path) != source.checksum:
        raise InputError(
            f"{path} is not the pinned file: its checksum differs. Replace it with {source.url}, "
            "or give its path to use it as it is."
        )
    return path


def download(place: str, source: Source, by_hand: str) -> Path:
    import pooch

    target = _downloads() / place
    try:  # pooch moves a file into place only when it is whole and verified
        pooch.retrieve(source.url, source.checksum, fname=target.name, path=target.parent)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"Cannot download {source.url} ({cause}). Try again, or {by_hand} "
            "in a folder and set BIASLIB_DATA to that folder."
        ) from None
    return target


def _downloads() -> Path:
    return cache_dir() / "downloads"
