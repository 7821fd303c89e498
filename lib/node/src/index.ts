export type { RedisClient } from "./connection.js";
export { AddError, type Answer, Filter, type FilterOptions } from "./filter.js";
export { type Member, uuid } from "./member.js";
