-- The shop's helpdesk. Its customers and their tickets are made up.
BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS accounts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    plan TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS tickets (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open'
);

-- Like many a real CRM, this one keeps a caller's reference but does not refuse a repeated one.
CREATE TABLE IF NOT EXISTS crm_notes (
    number INTEGER PRIMARY KEY,
    reference TEXT NOT NULL,
    ticket_id TEXT NOT NULL REFERENCES tickets,
    priority TEXT NOT NULL,
    note TEXT NOT NULL
);

-- Nothing leaves the machine: a row here stands for a mail that was sent.
CREATE TABLE IF NOT EXISTS outbox (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    ticket_id TEXT NOT NULL REFERENCES tickets,
    recipient TEXT NOT NULL,
    body TEXT NOT NULL
);

INSERT OR IGNORE INTO accounts VALUES
    ('A-11', 'Noor Haddad', 'noor@example.com', 'standard'),
    ('A-12', 'Mei Tanaka', 'mei@example.com', 'trade'),
    ('A-13', 'Tomás Ribeiro', 'tomas@example.com', 'standard');

INSERT OR IGNORE INTO tickets (id, account_id, subject, body) VALUES
    ('501', 'A-12', 'Where is my casserole?',
     'Order 1044 was due on Monday and has not arrived. I need it for a dinner on Saturday.'),
    ('502', 'A-13', 'The espresso machine leaks',
     'Water runs out from under the machine of order 1046 whenever it heats up.'),
    ('503', 'A-11', 'A copy of my invoice',
     'Could you send the invoice for order 1041 again? I cannot find it.');

PRAGMA user_version = 2;
COMMIT;
