"""What spreadsheets write into a CSV file in place of a formula that failed."""

import re

# By name, since #URGENT! has the same shape and is honest text.
_NAMES = """
    BLOCKED BUSY CALC CONNECT ERROR FIELD NAME NULL NUM PYTHON REF SPILL UNKNOWN VALUE
    BEZUG KALK WERT ZAHL ÜBERLAUF
    EPARS NOM NOMBRE NUL PROPAGATION VALEUR
    DESBORDAMIENTO DESPEJAR NOME NULO NÚM VALOR ESPANSIONE NULLO RIF VALORE
    GETAL LEEG NAAM OVERLOPEN VERW WAARDE
    NAMN NAVN OGILTIGT REFERENCE REFERENS SAKNAS SKÄRNING VERDI VÆRDI VÄRDEFEL
    ARVO LUKU NIMI PUUTTUU TYHJÄ VIITTAUS
    ADR ARG LICZBA NAZWA ZERO HODNOTA NÁZEV ODKAZ ČÍSLO HIV NULLA NÉV SZÁM ÉRTÉK ZÉRÓOSZTÓ
    AD BAŞV BOŞ DEĞER SAYI ЗНАЧ ИМЯ ПУСТО ССЫЛКА ЧИСЛО
"""
_UNMARKED = "N/A N/B N/D NV I/T Н/Д Δ/Υ YOK HIÁNYZIK NENÍ_K_DISPOZICI GETTING_DATA"  # noqa: RUF001
_ERROR = re.compile(
    rf"#[¡¿]?(?:{'|'.join(_NAMES.split())})[!?]"
    rf"|#(?:{'|'.join(_UNMARKED.split())})!?"
    r"|#¡?[^\W\d]+/0!|#{4,}|(?:Err|Fehler):[57]\d\d"
)


def is_error(text: str) -> bool:
    return bool(_ERROR.fullmatch(text))
