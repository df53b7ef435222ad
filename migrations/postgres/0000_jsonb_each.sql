-- A set of rows reaches a statement as one JSON parameter, read with SQLite's jsonb_each.
-- With this PostgreSQL reads the same text. The small ROWS keeps the planner on its indexes.
CREATE FUNCTION jsonb_each(items TEXT) RETURNS TABLE (value JSONB)
    LANGUAGE plpgsql IMMUTABLE ROWS 5
    AS 'BEGIN RETURN QUERY SELECT jsonb_array_elements(items::jsonb); END';
