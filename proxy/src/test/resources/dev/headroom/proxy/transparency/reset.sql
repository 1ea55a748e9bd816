-- What a case creates lands in the schema named after its user, which comes first in the default search_path.
DROP SCHEMA IF EXISTS postgres CASCADE;
CREATE SCHEMA postgres;
DELETE FROM item;
INSERT INTO item VALUES (1, 'axe'), (2, 'bow'), (3, 'cup');
DELETE FROM ticket;
SELECT setval('counter', 1, false), setval('ticket_id_seq', 1, false);
