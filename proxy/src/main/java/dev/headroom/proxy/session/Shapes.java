package dev.headroom.proxy.session;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.catalog.Catalog;
import io.netty.buffer.ByteBuf;
import io.netty.util.collection.LongObjectHashMap;

/** One event loop's memory of the statements that it has seen, for all tenants, within one bound. */
final class Shapes {
    private static final int SCRATCH_SIZE = 16 * 1024;

    /** In the units of {@link Analysis#weight}, with a few more for each shape's own size. */
    private static final int MAX_WEIGHT = 500_000;

    private static final int SHAPE_WEIGHT = 24;

    private static final int BYTES_PER_WEIGHT = 16;

    final PlanMatch planMatch = new PlanMatch(this);
    private final Analyzer analyzer = new Analyzer();
    private final byte[] scratch = new byte[SCRATCH_SIZE];
    private LongObjectHashMap<Shape> shapes = new LongObjectHashMap<>();
    private int weight;

    Analysis analyze(ByteBuf in, int index, int length, Dialect dialect) {
        byte[] sql = length <= SCRATCH_SIZE ? scratch : new byte[length];
        in.getBytes(index, sql, 0, length);
        return analyzer.analyze(sql, length, dialect);
    }

    Analysis analyze(byte[] sql, int length, Dialect dialect) {
        return analyzer.analyze(sql, length, dialect);
    }

    /** The salt is a random number that stands for the tenant. */
    Shape of(Analysis analysis, long salt, Catalog catalog) {
        long key = analysis.shape() ^ salt;
        Shape shape = shapes.get(key);
        if (shape == null) {
            shape = new Shape(analysis);
            if (analysis.commands().isEmpty()) {
                remember(key, shape);
            }
        }
        shape.update(catalog);
        return shape;
    }

    /** One of the shapes has come to take this much more memory. */
    void grew(int bytes) {
        weight += bytes / BYTES_PER_WEIGHT;
        makeRoom();
    }

    private void makeRoom() {
        if (weight > MAX_WEIGHT) {
            shapes = new LongObjectHashMap<>();
            weight = 0;
        }
    }

    private void remember(long key, Shape shape) {
        makeRoom();
        weight += SHAPE_WEIGHT + shape.analysis().weight();
        shapes.put(key, shape);
    }
}
