-- The demo's shop. Its customers are made up. Money is in cents.
BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS orders (
    id TEXT PRIMARY KEY,
    customer TEXT NOT NULL,
    items TEXT NOT NULL,
    payment_method TEXT NOT NULL,
    total INTEGER NOT NULL CHECK (total > 0)
);

CREATE TABLE IF NOT EXISTS refunds (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    order_id TEXT NOT NULL REFERENCES orders,
    amount INTEGER NOT NULL CHECK (amount > 0),
    paid_to TEXT NOT NULL,
    reason TEXT NOT NULL
);

INSERT OR IGNORE INTO orders VALUES
    ('1041', 'Noor Haddad', 'Linen tablecloth', 'Mastercard ending 5100', 6400),
    ('1042', 'Kim Okafor', 'Stoneware dinner set', 'Visa ending 4242', 24000),
    ('1043', 'Jonas Lindqvist', 'Four oak serving boards', 'Visa ending 1881', 18000),
    ('1044', 'Mei Tanaka', 'Cast iron casserole', 'Amex ending 0005', 12950),
    ('1045', 'Kim Okafor', 'Six wine glasses', 'Visa ending 4242', 5400),
    ('1046', 'Tomás Ribeiro', 'Espresso machine', 'Mastercard ending 4444', 68900);

PRAGMA user_version = 1;
COMMIT;
