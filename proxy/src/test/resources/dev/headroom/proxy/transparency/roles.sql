CREATE ROLE clerk LOGIN;
CREATE ROLE auditor LOGIN;
CREATE ROLE intern LOGIN IN ROLE clerk;
CREATE ROLE nomad LOGIN;
ALTER ROLE nomad SET work_mem = '9MB';
ALTER ROLE nomad SET search_path = south;
ALTER ROLE nomad SET TimeZone = 'Asia/Tokyo';
CREATE ROLE masked LOGIN IN ROLE clerk, auditor;
ALTER ROLE masked SET role = clerk;
