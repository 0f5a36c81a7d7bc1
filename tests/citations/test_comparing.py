import pytest

from skillspec.citations.names import compare_authors, split_authors
from skillspec.citations.text import plain, squeezed
from skillspec.citations.venues import compare_venues


@pytest.mark.parametrize(
    ("cited", "recorded", "expected"),
    [
        (r"Erd{\H o}s, P{\'a}l and {\L}. Mart{\'\i}n", "Pál Erdős; Łukasz Martín", "same"),
        ("{Lind-Okafor}, Ada and van Dorn, Jr., B.", "Ada Lind‐Okafor; Bo van Dorn", "same"),
        ("Lind AB and Mueller, Jo", "Ada B. Lind; Jo Müller 0003", "same"),
        ("Zhang Wei", "Wei Zhang", "same"),
        ("Ada Lind et al.", "Ada Lind; Bo Dorn", "same"),
        ("Ada Lind and others", "Ada Lind; Bo Dorn", "same"),
        ("Ada Lind, Bo Dorn, Cy Marsh", "Bo Dorn; Ada Lind; Cy Marsh", "same"),
        ("Bill Lind", "William Lind", "unclear"),
        ("Ada Lind", "Ada Lind; Bo Dorn", "different"),
        ("Bo Dorn and Ada Lind", "Ada Lind; Bo Dorn", "different"),
        ("Ada Lind and Cy Marsh and others", "Ada Lind; Bo Dorn", "different"),
        ("Li, An", "An Wu", "different"),
    ],
)
def test_authors(cited, recorded, expected):
    names, cut = split_authors(cited)
    assert compare_authors(names, recorded.split("; "), cut, False) == expected


@pytest.mark.parametrize(
    ("cited", "recorded", "expected"),
    [
        ("Advances in Neural Information Processing Systems 34: Annual Conference, 2021", "NIPS", "same"),
        ("Thirty-Fifth AAAI Conference on Artificial Intelligence", "AAAI", "same"),
        ("J. Mach. Learn. Res.", "JMLR", "same"),
        ("Phys. Rev. Lett.", "Physical Review Letters", "same"),
        ("ECCV", "Computer Vision – ECCV 2020", "same"),
        ("ECCV", "Lecture Notes in Computer Science", "unclear"),
        ("ICML Workshop on Trees", "ICML", "unclear"),
        ("SIGMOD", "International Conference on Management of Data", "unclear"),
        ("Nature", "Nature Communications", "unclear"),
        ("Machine Learning", "ICML", "different"),
        ("ICLR", "ICML", "different"),
        ("Proc. Natl. Acad. Sci. U.S.A.", "Proceedings of the National Academy of Sciences", "same"),
        ("Int'l Conf. Machine Learning", "ICML", "same"),
        ("Eur. Phys. J.", "The European Physical Journal", "same"),
        ("J. Phys.: Condens. Matter", "Journal of Physics: Condensed Matter", "same"),
        ("Journal of Physics: Conference Series", "Journal of Physics: Condensed Matter", "unclear"),
        ("Computer Vision – ECCV 2020", "Computer Vision – ACCV 2020", "unclear"),
        ("Physical Review A", "Physical Review Applied", "unclear"),
        ("IEEE Transactions on Graphics", "ACM Transactions on Graphics", "unclear"),
    ],
)
def test_venues(cited, recorded, expected):
    assert compare_venues(cited, recorded) == expected


@pytest.mark.parametrize(
    ("cited", "recorded"),
    [
        (r"{$\alpha$}-Trees \& \emph{Tiny} {GPU}s", "α‐trees &amp; <i>tiny</i> GPUs."),
        (r"$\mathcal{O}(n^2)$ in {\em Gau{\ss}ian} noise", "O(n²) in Gaussian Noise"),
        (r"Worth $16\times16$ or 8{\texttimes}8 words", "Worth 16x16 or 8×8 words"),
    ],
)
def test_markup_is_no_part_of_a_title(cited, recorded):
    assert squeezed(plain(cited)) == squeezed(plain(recorded))
