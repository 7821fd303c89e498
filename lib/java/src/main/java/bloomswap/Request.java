package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A command with a codec of its own, so that it can go over a connection with any other. */
final class Request extends CommandOutput<byte[], byte[], List<Object>> {
  /**
   * Lettuce takes names that are not its own for writes, so no ReadFrom sends them to a replica.
   */
  @SuppressWarnings("deprecation") // Lettuce 7 deprecates name(), which every enum has.
  enum Name implements ProtocolKeyword {
    BITFIELD_RO,
    EVAL,
    GETRANGE,
    HELLO,
    QUIT;

    @Override
    public byte[] getBytes() {
      return name().getBytes(UTF_8);
    }
  }

  final String key;
  final CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
  final AsyncCommand<byte[], byte[], List<Object>> command;

  /** The reply, as a flat list of Long and byte[]. It is null unless the command succeeded. */
  List<Object> reply;

  /** Why there is no reply. */
  String failure;

  Request(Name name, String key) {
    super(ByteArrayCodec.INSTANCE, new ArrayList<>());
    this.key = key;
    this.command = new AsyncCommand<>(new Command<>(name, this, args));
  }

  @Override
  public void set(long integer) {
    output.add(integer);
  }

  @Override
  public void set(ByteBuffer bytes) {
    output.add(codec.decodeValue(bytes));
  }
}
