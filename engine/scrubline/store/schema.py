"""The database's tables, as numbered migrations. A released migration never changes."""

MIGRATIONS = (
    """
    CREATE TABLE cases (id VARCHAR, added BIGINT, procedure VARCHAR, record VARCHAR, layer_ids VARCHAR[]);

    -- Layers never change. An edit writes new ones, so undoing it only has to restore a row of `cases`.
    CREATE TABLE layers (
        id VARCHAR, track VARCHAR, origin_kind VARCHAR, origin_name VARCHAR, origin_at VARCHAR,
        covered BIGINT[][], source VARCHAR
    );
    CREATE TABLE spans (
        layer_id VARCHAR, position INTEGER, start_us BIGINT, end_us BIGINT,
        label VARCHAR, subject VARCHAR, action VARCHAR, object VARCHAR, confidence DOUBLE,
        subject_box DOUBLE[], subject_depth DOUBLE, object_box DOUBLE[], object_depth DOUBLE
    );

    -- `undo` holds each touched case's earlier row, with a null record where the change made the case.
    CREATE TABLE changes (id BIGINT, made_at VARCHAR, title VARCHAR);
    CREATE TABLE undo (
        change_id BIGINT, id VARCHAR, added BIGINT, procedure VARCHAR, record VARCHAR, layer_ids VARCHAR[]
    );

    CREATE TABLE exchanges (scope VARCHAR, position INTEGER, made_at VARCHAR, record VARCHAR);

    -- Derived from the above, and rewritten whenever a case changes.
    CREATE TABLE shown (
        case_id VARCHAR, procedure VARCHAR, track VARCHAR, start_us BIGINT, end_us BIGINT, entry_key BIGINT,
        origin_rank TINYINT
    );
    CREATE TABLE vocabulary (
        case_id VARCHAR, procedure VARCHAR, track VARCHAR,
        label VARCHAR, subject VARCHAR, action VARCHAR, object VARCHAR, guessed BOOLEAN
    );
    CREATE TABLE twins (case_id VARCHAR, start_us BIGINT, twin VARCHAR);
    CREATE TABLE passages (
        case_id VARCHAR, kind VARCHAR, start_us BIGINT, end_us BIGINT, text VARCHAR, origin VARCHAR, text_key BIGINT
    );
    """,
    """
    ALTER TABLE spans ADD COLUMN drawing VARCHAR;
    ALTER TABLE layers ADD COLUMN only_entry VARCHAR;

    CREATE TABLE collections (id VARCHAR, added BIGINT, record VARCHAR);
    CREATE TABLE undo_collections (change_id BIGINT, id VARCHAR, added BIGINT, record VARCHAR);

    -- The changes that can be undone or redone. While one is undone, its rows in the undo tables are those to redo.
    CREATE TABLE history (change_id BIGINT, undone BOOLEAN);
    INSERT INTO history SELECT DISTINCT change_id, false FROM undo;
    """,
    """
    CREATE TABLE labelling (position BIGINT, kind VARCHAR, record VARCHAR);
    """,
    """
    ALTER TABLE spans ADD COLUMN subject_attribute VARCHAR;
    ALTER TABLE spans ADD COLUMN object_attribute VARCHAR;
    ALTER TABLE spans ADD COLUMN sightings VARCHAR;
    """,
)
