package bloomswap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;

/** The names of one filter's keys. */
record Keys(String key) {
  String shard(int shard) {
    return shard == 0 ? key : key + ":shard:" + shard;
  }

  /** Names a shard's journal, with a hash tag that puts it in the shard's cluster slot. */
  String journal(int shard) {
    String name = shard(shard);
    int open = name.indexOf('{');
    int close = name.indexOf('}', open);
    String tag = open >= 0 && close > open + 1 ? name.substring(open + 1, close) : name;
    if (tag.contains("}")) {
      int slot = SlotHash.getSlot(name.getBytes(UTF_8));
      int number = 0;
      while (SlotHash.getSlot(Integer.toString(number)) != slot) {
        number++;
      }
      tag = Integer.toString(number);
    }
    return "bloomswap:{" + tag + "}:" + name + ":journal";
  }
}
