-- The companies and people are made up.
CREATE TABLE companies (
    name TEXT PRIMARY KEY,
    contact TEXT NOT NULL,
    email TEXT NOT NULL,
    days_to_pay INTEGER NOT NULL
);
INSERT INTO companies VALUES
    ('Harbour Hotel', 'Ines Duarte', 'ines@example.com', 30),
    ('Café Müller', 'Jonas Müller', 'jonas@example.com', 14);

CREATE TABLE prices (product TEXT PRIMARY KEY, cents INTEGER NOT NULL);
INSERT INTO prices VALUES
    ('Linen bedding set', 12900),
    ('Linen tablecloth', 5400),
    ('Oak bedside lamp', 8450),
    ('Stoneware mug', 1250),
    ('Walnut serving board', 4500),
    ('Wool throw', 9800);
