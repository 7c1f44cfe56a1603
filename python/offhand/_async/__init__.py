"""The library for asyncio. The blocking one is generated from it."""
