package dev.headroom.jdbc.internal.handle;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;

/** A large object's stream reads and writes on the connection, so it too must end with the borrow. */
final class Streams {
    private Streams() {}

    static Object guard(Object stream, BorrowedConnection borrow) {
        if (stream instanceof ByteArrayInputStream || stream instanceof StringReader) {
            return stream;
        }
        if (stream instanceof InputStream in) {
            return new In(in, borrow);
        }
        return stream instanceof OutputStream out ? new Out(out, borrow) : new Text((Reader) stream, borrow);
    }

    private interface Read {
        long run() throws IOException;
    }

    private interface Step {
        void run() throws IOException;
    }

    private static long during(BorrowedConnection borrow, Read read) throws IOException {
        borrow.enter();
        try {
            if (borrow.isOver()) {
                throw new IOException(BorrowedConnection.returned());
            }
            return read.run();
        } finally {
            borrow.leave();
        }
    }

    private static void run(BorrowedConnection borrow, Step step) throws IOException {
        during(borrow, () -> {
            step.run();
            return 0;
        });
    }

    private static void release(Closeable source, BorrowedConnection borrow) throws IOException {
        if (!borrow.isOver()) {
            run(borrow, source::close);
        }
    }

    private static final class In extends FilterInputStream {
        private final BorrowedConnection borrow;

        In(InputStream in, BorrowedConnection borrow) {
            super(in);
            this.borrow = borrow;
        }

        @Override
        public int read() throws IOException {
            return (int) during(borrow, in::read);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return (int) during(borrow, () -> in.read(bytes, offset, length));
        }

        @Override
        public long skip(long count) throws IOException {
            return during(borrow, () -> in.skip(count));
        }

        @Override
        public synchronized void reset() throws IOException {
            run(borrow, in::reset);
        }

        @Override
        public void close() throws IOException {
            release(in, borrow);
        }
    }

    private static final class Out extends FilterOutputStream {
        private final BorrowedConnection borrow;

        Out(OutputStream out, BorrowedConnection borrow) {
            super(out);
            this.borrow = borrow;
        }

        @Override
        public void write(int oneByte) throws IOException {
            run(borrow, () -> out.write(oneByte));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            run(borrow, () -> out.write(bytes, offset, length));
        }

        @Override
        public void flush() throws IOException {
            run(borrow, out::flush);
        }

        /** Fails after the borrow, since what was still buffered is lost. */
        @Override
        public void close() throws IOException {
            run(borrow, out::close);
        }
    }

    private static final class Text extends Reader {
        private final Reader text;
        private final BorrowedConnection borrow;

        Text(Reader text, BorrowedConnection borrow) {
            this.text = text;
            this.borrow = borrow;
        }

        @Override
        public int read(char[] characters, int offset, int length) throws IOException {
            return (int) during(borrow, () -> text.read(characters, offset, length));
        }

        @Override
        public void close() throws IOException {
            release(text, borrow);
        }
    }
}
