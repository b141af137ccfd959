"""A formula is read as it was meant, or refused with the reason."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credent._data.columns.formula_grammar import parse_formula

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SYMBOLS = st.sampled_from(["H", "C", "N", "O", "S", "Cl", "Si", "Na", "Ca", "Al", "Co", "Fe"])
WHOLE = st.sampled_from(["", "", "2", "3", "4", "10", "12"])
AMOUNTS = WHOLE | st.sampled_from(["0.5", "1.5", "2.25", "0.013", "1/3", "2.5e-03"])
COMPOUNDS = {
    "H2O": Counter(H=2, O=1),
    "NH3": Counter(N=1, H=3),
    "CaO": Counter(Ca=1, O=1),
    "SiO2": Counter(Si=1, O=2),
    "Al2O3": Counter(Al=2, O=3),
    "P4O10": Counter(P=4, O=10),
    "CaCl2": Counter(Ca=1, Cl=2),
    "Ni(NO3)2": Counter(Ni=1, N=2, O=6),
}


def combined(terms, joiner=""):
    """Join pairs of a text and its atoms."""
    return joiner.join(text for text, _ in terms), sum((atoms for _, atoms in terms), Counter())


def multiplied(term, amount, template):
    text, atoms = term
    factor = Fraction(amount or 1)
    return template.format(text, amount), Counter({x: n * factor for x, n in atoms.items()})


def groups(amounts):
    """Generate formulas without joiners, each with the atoms that its writer meant."""
    element = SYMBOLS.map(lambda symbol: (symbol, Counter([symbol])))
    term = st.builds(multiplied, element, amounts, st.just("{}{}"))
    run = st.lists(term, min_size=1, max_size=3).map(combined)
    bracketed = st.builds(multiplied, run, amounts, st.sampled_from(["({}){}", "[{}]{}"]))
    return st.lists(run | bracketed, min_size=1, max_size=2).map(combined)


def adducts(group, amounts):
    part = st.builds(multiplied, group, amounts, st.sampled_from(["{1}{0}", "{1} {0}"]))
    return st.lists(part, min_size=2, max_size=3)


def assert_read_as(text, atoms):
    shares = {symbol: float(n / atoms.total()) for symbol, n in atoms.items()}
    assert parse_formula(text).fractions == pytest.approx(shares)


def assert_read_as_or_ambiguous(text, atoms):
    try:
        assert_read_as(text, atoms)
    except ValueError as refusal:
        assert "ambiguous" in str(refusal)


@settings(derandomize=True, deadline=None)
@given(adducts(groups(WHOLE), AMOUNTS), st.sampled_from(["·", " * ", " . "]))
def test_whole_formulas_with_clear_joiners_are_always_read(parts, joiner):
    text, atoms = combined(parts, joiner)
    assert_read_as(text, atoms)
    assert parse_formula(combined(parts[::-1], joiner)[0]) == parse_formula(text)


@settings(derandomize=True, deadline=None)
@given(groups(AMOUNTS))
def test_fractional_amounts_are_never_misread(formula):
    text, atoms = formula
    assert_read_as_or_ambiguous(text, atoms)
    assert_read_as_or_ambiguous(text.translate(SUBSCRIPTS), atoms)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(adducts(st.sampled_from(list(COMPOUNDS.items())), WHOLE | st.sampled_from(["0.5", "1.5"])))
def test_compounds_joined_by_full_stops_are_never_misread(parts):
    assert_read_as_or_ambiguous(*combined(parts, "."))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.text("CHNOIVDFeal0123.()[]·/- ½₂", max_size=12)
    | groups(AMOUNTS).map(lambda formula: formula[0])
    | adducts(groups(AMOUNTS), AMOUNTS).map(lambda parts: combined(parts, "·")[0])
)
def test_any_text_is_refused_or_names_a_substance_with_its_atoms(text):
    try:
        parsed = parse_formula(text)
    except ValueError:
        return
    assert parse_formula(parsed.substance).fractions == pytest.approx(parsed.fractions)


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Fe0.6Ni0.4", {"Fe": 3, "Ni": 2}),
        ("Ca3(PO4)2", {"Ca": 3, "P": 2, "O": 8}),
        ("K4[Fe(CN)6]", {"K": 4, "Fe": 1, "C": 6, "N": 6}),
        ("CuSO4·5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CuSO4.5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CaSO4 * 0.5 H2O", {"Ca": 2, "S": 2, "O": 9, "H": 2}),
        ("CaSO4.0.5H2O", {"Ca": 2, "S": 2, "O": 9, "H": 2}),
        ("Na2CO3.H2O", {"Na": 2, "C": 1, "O": 4, "H": 2}),
        (" Fe 60 Ni 40 ", {"Fe": 3, "Ni": 2}),
        ("LiNi1/3Mn1/3Co1/3O2", {"Li": 3, "Ni": 1, "Mn": 1, "Co": 1, "O": 6}),
        ("Al₂O₃", {"Al": 2, "O": 3}),
        ("Fe1C1e-3Mn0", {"Fe": 1000, "C": 1}),
        ("CuSO4.5 H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("P4O10.2H2O", {"P": 4, "O": 12, "H": 4}),
        ("CaSO₄·½H₂O", {"Ca": 2, "S": 2, "O": 9, "H": 2}),
        ("K2CO3·1½H2O", {"K": 4, "C": 2, "O": 9, "H": 6}),
        ("3CaO·SiO2", {"Ca": 3, "Si": 1, "O": 5}),
        ("3CaO.SiO2", {"Ca": 3, "Si": 1, "O": 5}),
        ("YBa2Cu3O6.5", {"Y": 2, "Ba": 4, "Cu": 6, "O": 13}),
        ("(LiO2.5)NiF", {"Li": 2, "O": 5, "Ni": 2, "F": 2}),
        ("D2O", {"H": 2, "O": 1}),
        ("CsVI3", {"Cs": 1, "V": 1, "I": 3}),
        ("CO", {"C": 1, "O": 1}),
        ("Co", {"Co": 1}),
    ],
)
def test_a_formula_gives_its_atoms_shares(text, atoms):
    total = sum(atoms.values())
    assert parse_formula(text).fractions == pytest.approx(
        {x: count / total for x, count in atoms.items()}
    )


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["Al2O3.2SiO2", "CaO.2SiO2", "K2CO3.1.5H2O", "CaCl2.6NH3"], "full stop"),
        (["Cu(II)O", "Fe(III)2O3", "Cu(I)", "FeIIO", "CrVI", "Cu(Ⅱ)O"], "oxidation state"),
        (["¹³CO₂", "H2¹⁸O", "Fe³⁺", "13CO2"], "isotope"),
        (["Pd(OAc)2", "AcOH", "Ti(OPr)4"], "organic group"),
        (["THF", "DBU"], "acronym"),
        (["Xx2", "MeOH"], "not an element"),
        (["Fe(O", "Fe)O", "Fe[O)"], "brackets"),
        (["Fe0", "()"], "no amount"),
        (["fe2o3", "Fe-Ni", "2", "Fe·", "Fe1/0", "C02", "[13C]O2", "Fe3+"], "not a formula"),
        (["NaCl 2H2O", "CaSO4½H2O", "CuSO4·xH2O", "Fe0,5Ni0,5"], "not a formula"),
    ],
)
def test_a_refusal_gives_its_reason(texts, reason):
    for text in texts:
        with pytest.raises(ValueError, match=reason):
            parse_formula(text)
